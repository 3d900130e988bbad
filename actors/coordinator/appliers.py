"""How each event changes the Coordinator's state: the appliers of all its parts."""

from ..protocol.appliers import Appliers
from .following import appliers as following
from .hosts import appliers as hosts
from .integration import appliers as integration
from .jobs import appliers as jobs
from .publishing import appliers as publishing
from .questions import appliers as questions
from .repairs import appliers as repairs
from .run import appliers as run
from .spending import appliers as spending
from .state import CoordinatorState
from .tasks import appliers as tasks

APPLIERS = Appliers[CoordinatorState]()
for part in (following, hosts, integration, jobs, publishing, questions, repairs, run, spending, tasks):
    APPLIERS.table |= part.APPLIERS.table
