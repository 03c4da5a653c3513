"""Search for the data on which a bound fails. The search only proposes; fresh samples judge."""
