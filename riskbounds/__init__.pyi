from . import certificates as certificates
from . import inference as inference
from . import models as models
from . import plots as plots
from . import tables as tables
from . import theory as theory
from . import verify as verify
from .certificates.certification import certify as certify
from .certificates.kl import kl_inverse as kl_inverse
from .core.errors import InputError as InputError
from .core.errors import RiskboundsError as RiskboundsError
from .core.options import Option as Option
from .guarantees.bounds import bound as bound
from .guarantees.bounds import bound_curve as bound_curve
from .guarantees.corollaries import corollary as corollary
from .guarantees.sample_sizes import samples as samples
from .inference.boosting.algorithm import boost as boost
from .saved import load as load
from .simulation.attack.command import attack as attack
from .simulation.cross_check import check as check
from .theorems.command import referee as referee
from .theory.bounds.claimed import claimed_bound as claimed_bound
from .theory.gaussian import gaussian_kl as gaussian_kl
from .verify.curvature.report import curvature as curvature

__version__: str
