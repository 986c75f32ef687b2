from analyses.models.jobs import READ, Heartbeat, Job, State
from analyses.models.networks import Acceptance, NamedNetwork, Pack, Snapshot
from analyses.models.people import WRITERS, ApiToken, Invitation, Membership, Role, Team
from analyses.models.reports import TITLE_LENGTH, Dataset, Report, ShareLink, Upload

__all__ = [
    "READ", "TITLE_LENGTH", "WRITERS", "Acceptance", "ApiToken", "Dataset", "Heartbeat",
    "Invitation", "Job", "Membership", "NamedNetwork", "Pack", "Report", "Role", "ShareLink",
    "Snapshot", "State", "Team", "Upload",
]  # fmt: skip
