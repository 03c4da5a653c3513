from .boosting import plot_mixture as plot_mixture
from .boosting import plot_rate as plot_rate
from .bounds import plot_bounds as plot_bounds
from .bounds import plot_terms as plot_terms
from .style import new_figure as new_figure
from .style import save_figure as save_figure
from .two_level import plot_bands as plot_bands
from .two_level import plot_training as plot_training
