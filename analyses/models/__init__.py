from analyses.models.jobs import READ, Heartbeat, Job, State
from analyses.models.people import WRITERS, ApiToken, Invitation, Membership, Role, Team
from analyses.models.reports import TITLE_LENGTH, Dataset, Report, ShareLink, Upload

__all__ = [
    "READ", "TITLE_LENGTH", "WRITERS", "ApiToken", "Dataset", "Heartbeat", "Invitation", "Job",
    "Membership", "Report", "Role", "ShareLink", "State", "Team", "Upload",
]  # fmt: skip
