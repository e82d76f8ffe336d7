"""Division of a project's engines into groups that are queried concurrently, so that a slow one delays no other."""

from dataclasses import dataclass

from tm.store.database import Store
from tm.text.languages import LanguagePair
lazy from app.mt.configuration import load_engine_setup
lazy from mt_connectors.local.model_store import Model


@dataclass(frozen=True, slots=True)
class EngineGroup:
    """One service, or else the main group: every engine except `excluded_services`."""

    service: str = ""
    excluded_services: tuple[str, ...] = ()

    def __contains__(self, engine: str) -> bool:
        return engine == self.service if self.service else engine not in self.excluded_services


ALL_ENGINES = EngineGroup()


@dataclass(frozen=True, slots=True)
class EnginePlan:
    """A project's engines for one language pair, in order, and their groups."""

    engines: tuple[str, ...] = ()
    groups: tuple[EngineGroup, ...] = (ALL_ENGINES,)

    def get_rank(self, engine: str) -> int:
        """Return the index of `engine`. Any other name ranks last."""
        return self.engines.index(engine) if engine in self.engines else len(self.engines)

    def get_best_rank(self, group: EngineGroup) -> int:
        return next((rank for rank, engine in enumerate(self.engines) if engine in group), len(self.engines))


def load_engine_plan(store: Store, project_id: int, languages: LanguagePair) -> EnginePlan:
    """Give each service its own group, unless it is the only engine. Local models share the main group."""
    providers = load_engine_setup(store, project_id).list_active_providers(languages)
    services = tuple(provider.name for provider in providers if not isinstance(provider, Model) and len(providers) > 1)
    groups = EngineGroup(excluded_services=services), *map(EngineGroup, services)
    return EnginePlan(tuple(provider.name for provider in providers), groups)
