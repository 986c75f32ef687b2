"""Changing a network."""

from datetime import UTC, datetime, time

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from analyses import access, networks
from analyses.access import Level, NetworkGrant, SignedInRequest, network_needs
from analyses.forms import ManageNetworkForm, PruneForm
from analyses.views.posting import action, confirmation, refusals, submitted
from netsuit.report.document.words import count


@network_needs(Level.EDIT)
@action("network")
def accept(request: HttpRequest, grant: NetworkGrant) -> HttpResponse:
    with refusals(request):
        networks.accept(grant.network, request.POST.get("event", ""))
        messages.success(request, "Accepted as the new normal.")
    return redirect(grant.url)


@network_needs(Level.OWN)
@require_http_methods(["GET", "POST"])
def manage(request: SignedInRequest, grant: NetworkGrant) -> HttpResponse:
    network, user = grant.network, request.user
    form = ManageNetworkForm(submitted(request), network, access.writable_teams(user))
    if form.is_valid():
        losses = networks.change_losses(user, network, form.changes)
        if page := confirmation(request, f"Change {network}?", losses, "Change it", request.path):
            return page
        with refusals(request):
            networks.change(user, network, form.changes)
            advice = " Uploads and scrapes must use its new name and team."
            messages.success(
                request, "Saved." + advice * bool(form.changes.keys() & {"name", "team"})
            )
            return redirect(network)
        network.refresh_from_db()
    context = {"network": network, "form": form, "prune_form": PruneForm()}
    return render(request, "network/manage.html", context)


@network_needs(Level.OWN)
@action("manage-network")
def prune(request: HttpRequest, grant: NetworkGrant) -> HttpResponse:
    network, form, back = grant.network, PruneForm(request.POST), f"{grant.url}manage/"
    if not form.is_valid():
        messages.error(request, "Choose a date.")
        return redirect(back)
    day, with_snapshots = form.cleaned_data["before"], form.cleaned_data["snapshots"]
    moment = datetime.combine(day, time(), UTC)
    losses = networks.pruning_losses(network, moment, snapshots=with_snapshots)
    if not losses:
        messages.error(request, "There is nothing to delete before that date.")
        return redirect(back)
    question = f"Delete from before {day.day} {day:%b %Y}?"
    if page := confirmation(request, question, losses, "Delete them", back):
        return page
    reports, snapshots = networks.delete_before(network, moment, snapshots=with_snapshots)
    messages.success(
        request, f"Deleted {count(reports, 'report')} and {count(snapshots, 'snapshot')}."
    )
    return _unless_gone(grant, grant.url)


@network_needs(Level.EDIT)
@action("snapshots")
def delete_snapshot(request: HttpRequest, grant: NetworkGrant, snapshot_id: int) -> HttpResponse:
    snapshot = get_object_or_404(grant.network.snapshots, pk=snapshot_id)
    if not grant.may_delete_snapshot(snapshot):
        raise PermissionDenied
    networks.delete_snapshot(grant.network, snapshot)
    messages.success(request, "Deleted the snapshot.")
    return _unless_gone(grant, f"{grant.url}snapshots/")


@network_needs(Level.OWN)
@action("manage-network")
def delete(request: HttpRequest, grant: NetworkGrant) -> HttpResponse:
    network = grant.network
    losses = networks.deletion_losses(network)
    back = f"{grant.url}manage/"
    if page := confirmation(request, f"Delete {network}?", losses, "Delete it", back):
        return page
    networks.delete(network)
    messages.success(request, f"Deleted {network}.")
    return redirect("home")


def _unless_gone(grant: NetworkGrant, url: str) -> HttpResponse:
    """A network ends with its last report or snapshot."""
    remains = access.visible_networks(grant.user).filter(pk=grant.network.pk).exists()
    return redirect(url if remains else "home")
