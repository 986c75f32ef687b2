"""Changing a network."""

from datetime import UTC, datetime, time

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from analyses import access, networks
from analyses.access import Level, NetworkGrant, SignedInRequest, network_needs
from analyses.forms import ManageNetworkForm, PruneForm, refusing
from analyses.models import NamedNetwork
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
        with refusing(form, "name"):
            networks.change(user, network, form.changes)
            advice = " Uploads and scrapes must use its new name and team."
            messages.success(
                request, "Saved." + advice * bool(form.changes.keys() & {"name", "team"})
            )
            return redirect(network)
        network.refresh_from_db()
    return _manage_page(request, network, form, PruneForm())


def _manage_page(
    request: HttpRequest, network: NamedNetwork, form: ManageNetworkForm, prune_form: PruneForm
) -> HttpResponse:
    context = {"network": network, "form": form, "prune_form": prune_form}
    status = 400 if form.errors or prune_form.errors else 200
    return render(request, "network/manage.html", context, status=status)


@network_needs(Level.OWN)
@action("manage-network")
def prune(request: HttpRequest, grant: NetworkGrant) -> HttpResponse:
    network, form, back = grant.network, PruneForm(request.POST), f"{grant.url}manage/"
    losses = []
    if form.is_valid():
        day, with_snapshots = form.cleaned_data["before"], form.cleaned_data["snapshots"]
        moment = datetime.combine(day, time(), UTC)
        if not (losses := networks.pruning_losses(network, moment, snapshots=with_snapshots)):
            form.add_error("before", "There is nothing to delete before that date.")
    if not losses:
        untouched = ManageNetworkForm(None, network, access.writable_teams(grant.user))
        return _manage_page(request, network, untouched, form)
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
