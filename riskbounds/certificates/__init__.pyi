from .calculators import catoni_bound as catoni_bound
from .calculators import compression_bound as compression_bound
from .calculators import estimated_risk_bound as estimated_risk_bound
from .calculators import maurer_bound as maurer_bound
from .calculators import mcallester_bound as mcallester_bound
from .certificate import Certificate as Certificate
from .results import Predictions as Predictions
from .results import Recheck as Recheck
