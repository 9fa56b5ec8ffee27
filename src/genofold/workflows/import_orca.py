"""`genofold import-orca`"""

import logging
from pathlib import Path

from genofold.orca.model import Model
from genofold.orca.release import import_release

log = logging.getLogger(__name__)


def import_orca(release: Path, cell_type: str, out: Path) -> Model:
    """Write one cell type of the published release as the model folder `out`."""
    model = import_release(release, cell_type)
    model.save(out)
    log.warning(model.provenance.notice)
    return model
