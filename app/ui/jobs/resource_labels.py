"""Labels for choosing existing memories and termbases."""

from collections.abc import Mapping, Sequence

from app.projects.templates import Resource


def label_resources[R: Resource](clients: Mapping[Resource, Sequence[str]], kind: type[R]) -> dict[R, str]:
    """Label each resource of type `kind` with the clients that use it, so that none is shared unknowingly."""
    return {
        resource: f"{resource.name} (used for {', '.join(names)})" if names else resource.name
        for resource, names in clients.items()
        if isinstance(resource, kind)
    }
