"""Dividing one runtime's non-passes into groups, each of which one change may mend."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...core.outcome import Outcome
from ..gathering.symptoms import STALE
from ..results import Result
from .conditions import NOT_FINITE, Condition, Table, is_broad, is_not_finite, looser
from .messages import Template, shared_text, templates
from .rules import DECISIVE, LEAST_RATE, Search, Share, count, failure_rate

BROKEN = 0.6  # an operator that fails so many of its cases has one fault, whatever they share
MOSTLY = 0.6
FOLDED = 0.03  # of all failures: a smaller group may go with others of its operator
SEVERAL = 3  # operators: a condition that holds for so many is not about any one of them


@dataclass(eq=False)
class Group:
    share: Share = field(default_factory=dict)
    condition: Condition = ()
    later: bool = False  # its cases fail because of earlier runs of their session
    quoted: bool = False  # its cases have a message in common
    variants: Counter[Condition] = field(default_factory=Counter)  # of the groups folded into it
    models: Share = field(default_factory=dict)  # which hold an operator that fails in `share`

    def add(self, table: Table, members: int) -> None:
        self.share[table] = self.share.get(table, 0) | members

    def remove(self, table: Table, members: int) -> None:
        self.share[table] &= ~members
        if not self.share[table]:
            del self.share[table]


def results_in(share: Share) -> list[Result]:
    return [result for table, members in share.items() for _, result in table.each(members)]


def usual_symptom(results: Sequence[Result], least: float = MOSTLY) -> str:
    """The most telling one that so large a part of them show."""
    counts = Counter(symptom for result in results for symptom in result.symptoms)
    places = Counter[str]()
    for result in results:
        places.update({symptom: place for place, symptom in enumerate(result.symptoms)})
    usual = [symptom for symptom, n in counts.items() if n >= least * len(results)]
    return min(usual, key=lambda symptom: (places[symptom] / counts[symptom], symptom), default="")


def _manner(result: Result) -> str:
    return result.symptoms[0] if result.symptoms else result.cause


def _is_broken(table: Table, failing: int) -> bool:
    return failing.bit_count() >= BROKEN * (failing | table.passing).bit_count()


def _family(table: Table) -> frozenset[str]:
    """The tags that all of our own cases of the operator have."""
    ours = [frozenset(r.tags) for r in table.results if {"official", "user"}.isdisjoint(r.tags)]
    return frozenset.intersection(*ours) if ours else frozenset()


def _by_operator(left: Share) -> list[Group]:
    """Operators go together if they have a symptom in common, or are kin and broken alike."""
    groups: dict[Hashable, Group] = defaultdict(Group)
    for table, failing in left.items():
        by_cause: dict[str, int] = defaultdict(int)
        for bit, result in table.each(failing):
            by_cause[result.cause] |= bit
        for cause, members in by_cause.items():
            results = results_in({table: members})
            kin = (_is_broken(table, members) and _family(table)) or table
            groups[cause, usual_symptom(results) or kin].add(table, members)
    found = []
    for group in groups.values():  # two operators often agree by chance
        apart = len(group.share) < SEVERAL and not all(_is_broken(*i) for i in group.share.items())
        found += [Group({t: m}) for t, m in group.share.items()] if apart else [group]
    return found


def _settle(groups: list[Group], failures: Share, left: Share) -> None:
    """A failure that meets several groups' conditions joins those that fail in its manner."""
    owners = {(t, bit): g for g in groups for t, m in g.share.items() for bit, _ in t.each(m)}
    offers: dict[tuple[Table, int], dict[Group, float]] = defaultdict(dict)
    for group in groups:
        results = results_in(group.share)
        manners = Counter(manner for r in results for manner in {*r.symptoms, _manner(r)})
        causes = Counter(result.cause for result in results)
        like = {
            table: table.meeting(group.condition) & members for table, members in failures.items()
        }
        is_decisive = group.condition and failure_rate(like, group.condition) >= DECISIVE
        wide = len(group.share) >= SEVERAL and group.condition
        for table in left if wide else group.share:
            meeting = table.meeting(group.condition)
            rate = (meeting & failures[table]).bit_count() / max(meeting.bit_count(), 1)
            for bit, result in table.each(meeting & failures[table]):
                alike = result.symptoms and manners[_manner(result)] >= len(results) / 10
                if table in group.share or (bit & left[table] and (alike or rate >= LEAST_RATE)):
                    fit = manners[_manner(result)] + causes[result.cause] / 10
                    if is_decisive:  # any symptom in common will do, and outweighs a vaguer group
                        fit = 4 * max([fit, *(manners[symptom] for symptom in result.symptoms)])
                    offers[table, bit][group] = fit / len(results)
    for (table, bit), fits in offers.items():
        best, owner = max(fits, key=fits.__getitem__), owners.get((table, bit))
        if fits[best] > (3 * fits[owner] if owner else 0.05):
            if owner:
                owner.remove(table, bit)
            best.add(table, bit)
            left[table] &= ~bit


def _explain_models(groups: list[Group], models: Share) -> None:
    """A model joins the group of an operator that it holds, if most such models fail."""
    failing, offers = dict(models), []
    for place, group in enumerate(groups):
        for lone in group.share:
            condition = (*group.condition, f"{lone.operator} nodes")
            like = {table: table.meeting(condition) for table in models}
            fails = count({table: like[table] & failing[table] for table in like})
            passes = count({table: like[table] & table.passing for table in like})
            if fails and fails >= LEAST_RATE * (fails + passes):
                offers.append((-fails / (fails + passes + 1), place, lone.operator, like))
    for _, place, _, like in sorted(offers, key=lambda offer: offer[:3]):
        group = groups[place]
        for table, members in like.items():
            if members := members & models[table]:
                group.models[table] = group.models.get(table, 0) | members
                models[table] &= ~members


def _by_traits(failures: Share) -> list[Group]:
    search = Search(failures)
    groups, left = [Group(share, condition) for condition, share in search.rules()], search.left
    broken = {t: members for t, members in left.items() if members and _is_broken(t, members)}
    groups += _by_operator(broken)
    left |= dict.fromkeys(broken, 0)
    _settle(groups, failures, left)
    return [group for group in groups if group.share] + _by_operator(left)


def _fail_alike(group: Group, wider: Group) -> bool:
    """Unless the first has symptoms of its own, which the other hardly shows."""
    ours, theirs = results_in(group.share), results_in(wider.share)
    counts = Counter(symptom for result in theirs for symptom in result.symptoms)
    seen = {symptom for symptom, number in counts.items() if number >= len(theirs) / 20}
    strange = sum(bool(r.symptoms) and seen.isdisjoint(r.symptoms[:2]) for r in ours)
    return strange < MOSTLY * len(ours) or not usual_symptom(ours)


def _joint_condition(group: Group, wider: Group) -> Condition:
    """One that the wider group meets, and that accounts for most of the other. Or none."""
    if len(wider.share) < SEVERAL and wider.condition != group.condition:
        return ()
    options = [wider.condition]
    if len(wider.condition) == 1:
        own = {phrase for given in group.condition for phrase in looser(given)}
        options += [(p,) for p in looser(wider.condition[0]) if p in own and p != "float32"]
    for condition in filter(None, options):
        meeting = {t: m & t.meeting(condition) for t, m in group.share.items()}
        if count(meeting) < MOSTLY * count(group.share):
            continue
        rates = failure_rate(meeting, condition), failure_rate(wider.share, wider.condition)
        if (min if any(map(is_broad, condition)) else max)(rates) >= LEAST_RATE:
            return condition
    return ()


def _absorb(groups: list[Group], settled: Sequence[Group] = ()) -> list[Group]:
    """An operator may lack the passes that would show a condition which holds for many others."""
    kept = list(settled)
    for group in sorted(groups, key=lambda group: (-len(group.share), -count(group.share))):
        for wider in kept:
            if (
                group.share
                and (joint := _joint_condition(group, wider))
                and _fail_alike(group, wider)
            ):
                wider.condition = joint
                for table, members in list(group.share.items()):
                    if members := members & table.meeting(joint):
                        group.remove(table, members)
                        wider.add(table, members)
        if group.share:
            kept.append(group)
    return kept


def _fold(groups: list[Group], least: float) -> list[Group]:
    """The small groups of one operator become one, and so do those of NaN and infinity."""
    folded: dict[Hashable, list[Group]] = defaultdict(list)
    for group in sorted(groups, key=lambda group: -count(group.share)):
        operators = Counter(result.op_type for result in results_in(group.share))
        [(main, number)] = operators.most_common(1)
        size = count(group.share)
        home: Hashable = main if number >= size / 2 else group
        is_special = not group.condition or any(map(is_not_finite, group.condition))
        if is_special and all(m & t.meeting((NOT_FINITE,)) == m for t, m in group.share.items()):
            home = NOT_FINITE
        folded[home if size < least else group].append(group)
    for home, (first, *others) in folded.items():
        if others:
            for group in (first, *others):
                first.variants[group.condition] += count(group.share)
            first.condition = (NOT_FINITE,) if home == NOT_FINITE else ()
        for other in others:
            for table, members in other.share.items():
                first.add(table, members)
            for table, members in other.models.items():
                first.models[table] = first.models.get(table, 0) | members
    return [first for first, *_ in folded.values()]


def _without_words(failures: Share) -> list[Group]:
    """Lone nodes first, since they explain the models that hold them."""
    models = {t: members for t, members in failures.items() if t.results[0].operators}
    groups = _absorb(_by_traits({t: m for t, m in failures.items() if t not in models}))
    _explain_models(groups, models)
    others = _by_traits({table: members for table, members in models.items() if members})
    return _absorb(others, groups)


def _fails_later(result: Result) -> bool:
    is_stale = STALE in result.symptoms
    return result.run > 0 and (is_stale or "in a fresh session too" not in result.message)


def tables_of(results: Iterable[Result]) -> list[Table]:
    """For each operator with a non-pass: one of its lone nodes, and one of its other models."""
    members = defaultdict(list)
    for result in sorted(results, key=lambda result: result.key):
        members[result.op_type, bool(result.operators)].append(result)
    return [
        Table(operator, found)
        for (operator, _), found in sorted(members.items())
        if any(result.outcome != Outcome.PASS for result in found)
    ]


def groups_of(tables: Sequence[Table]) -> Iterator[Group]:
    failures = [
        (t, bit, result) for t in tables for bit, result in t.each(t.everything & ~t.passing)
    ]
    kinds: dict[tuple[str, str, Template, bool], Group] = {}
    for (table, bit, result), words in zip(
        failures, templates(r for *_, r in failures), strict=True
    ):
        later = _fails_later(result)
        key = (
            result.outcome,
            result.cause if words or result.outcome != Outcome.WRONG else "",
            words,
            later,
        )
        kinds.setdefault(key, Group(later=later, quoted=bool(words))).add(table, bit)
    least = FOLDED * sum(result.failed for *_, result in failures)
    saying: dict[Hashable, Group] = {}
    for (outcome, cause, _, later), group in kinds.items():
        if not (later or group.quoted):
            yield from _fold(_without_words(group.share), least)
            continue
        same = saying.setdefault(
            (outcome, cause, later, shared_text(results_in(group.share))), group
        )
        for table, members in group.share.items():
            same.add(table, members)
    yield from saying.values()
