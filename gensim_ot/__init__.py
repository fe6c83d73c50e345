"""Fast optimal-transport and sparse topic models that replace gensim's ``LdaModel``.

The names in ``__all__`` are the public interface. The subpackages are internal.
"""

from gensim_ot.models.entropic import EntropicLdaModel
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.otlda import OTLdaModel
from gensim_ot.models.stc import StcModel
from gensim_ot.support.alerts import ConvergenceWarning

__version__ = "0.1.0"
__all__ = ["ConvergenceWarning", "EntropicLdaModel", "MedStcModel", "OTLdaModel", "StcModel"]
