"""What a result keeps of its case once the model and the values are gone."""

from typing import Any

from ...core.case import Content
from ...core.outcome import FAILURES, Verdict
from .evidence import evidence_of
from .symptoms import symptoms_of
from .traits import trait_fields


def gathered_fields(content: Content, verdict: Verdict, with_evidence: bool) -> dict[str, Any]:
    if verdict.outcome not in FAILURES:
        return trait_fields(content)
    position, mismatch = verdict.position, verdict.mismatch
    fields = trait_fields(content, position)
    if mismatch:
        earlier = [value for data in content.data_sets[:position] for value in data.outputs]
        fields["symptoms"] = symptoms_of(mismatch, content.data_sets[position].inputs, earlier)
    if with_evidence:
        fields["evidence"] = evidence_of(content, position, mismatch, verdict.answer)
    return fields
