"""The whole catalogue: theorems, false statements and worked examples."""

from collections.abc import Iterable
from functools import partial

from bellman.claims import refutations, theory, worked
from bellman.claims.generation import Generator
from bellman.claims.results import Examination, Finding, Progress, Verdict, Verification
from bellman.claims.theorems import THEOREMS
from bellman.claims.trials import choose, guarded, read_seed, result

_EXAMINATIONS = {
    examination.claim.id: examination
    for examination in (*refutations.EXAMINATIONS, *worked.EXAMINATIONS)
}
CLAIMS = (*THEOREMS, *(examination.claim for examination in _EXAMINATIONS.values()))
CLAIM_IDS = tuple(claim.id for claim in CLAIMS)


def verify_catalogue(
    ids: Iterable[str] | None = None, *, seed: int = 0, progress: Progress | None = None
) -> Verification:
    """Examine every claim, or those named. A claim's result does not depend on the others."""
    chosen, generator, results = choose(CLAIMS, ids), Generator(read_seed(seed)), []
    for done, claim in enumerate(chosen):
        if progress:
            progress(done, len(chosen), claim.id)
        if claim.id in _EXAMINATIONS:
            finding = guarded(partial(_as_expected, _EXAMINATIONS[claim.id]))
        else:
            finding = guarded(partial(theory.examine, claim.id, generator))
        results.append(result(claim, finding, seed))
    return Verification(tuple(results), seed)


def _as_expected(examination: Examination) -> Finding:
    found = examination.examine()
    if found.verdict in (examination.expected, Verdict.FAILED):
        return found
    summary = f"Expected {examination.expected}, but found {found.verdict}. {found.summary}"
    return Finding(Verdict.FAILED, summary, found.evidence)
