"""`lab grade`: a class, several at a time, and then again what may have failed for lack of time."""

import multiprocessing
import os
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from typing import Any, NamedTuple

from tcpcrawl.lab import archives
from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.items.trial import TimeOutError
from tcpcrawl.lab.results.likeness import fingerprint_of
from tcpcrawl.lab.results.record import Record
from tcpcrawl.lab.running.job import Venue
from tcpcrawl.lab.running.linux import die_with_parent
from tcpcrawl.lab.running.supervisor import StartError
from tcpcrawl.lab.submission import HandIn, Submission, load
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.lab.wording import PROGRAMS
from tcpcrawl.wording import printable

_AT_ONCE_ON_A_CORE = 2  # Part of each submission's time is spent waiting.


class Graded(NamedTuple):
    record: Record
    files: bytes  # As a zip.


class Grader:
    def __init__(self, lab: Lab, venue: Venue, granted: Mapping[str, Collection[str]]) -> None:
        """`granted` has, for a submission, the basic jobs that the teacher has given points for."""
        self._lab, self._venue, self._granted = lab.answered(venue), venue, granted

    def grade_all(self, hand_ins: list[HandIn]) -> Generator[Graded, None, None]:
        """Each as soon as it is final."""
        cores, doubtful = len(os.sched_getaffinity(0)), []
        for hand_in, graded in _each(
            self.grade, [(each,) for each in hand_ins], _AT_ONCE_ON_A_CORE * cores
        ):
            if any(outcome.depends_on_timing for outcome in graded.record.outcomes.values()):
                doubtful.append((hand_in, graded))
            else:
                yield graded
        yield from (graded for _, graded in _each(self.try_again, doubtful, cores))

    def grade(self, hand_in: HandIn) -> Graded:
        submission = load(hand_in, self._lab.rubric.names)
        record = self._new_record(hand_in, submission)
        examiner = self._examiner(record, submission)
        record.outcomes = examiner.outcomes
        try:
            examiner.examine(self._lab.rubric.items)
            record.conduct = examiner.conduct()
            record.advice = examiner.advice()
        except StartError as error:
            record.problem = printable(f"the sandbox did not start: {error}")
        return Graded(record, archives.as_zip(submission.files))

    def try_again(self, hand_in: HandIn, graded: Graded) -> Graded:
        """One more time-out shows that it hangs by itself, so no more are waited for."""
        outcomes = graded.record.outcomes
        examiner = self._examiner(graded.record, load(hand_in, self._lab.rubric.names))
        examiner.candidate.stops_at_time_out = True
        with suppress(TimeOutError, StartError):
            for name in [
                name for name, each in outcomes.items() if each.depends_on_timing or each.blocked_by
            ]:
                outcomes[name].was_run_alone = not outcomes[name].blocked_by
                outcomes[name] = examiner.outcome_of(name)
                outcomes[name].was_run_alone = not outcomes[name].blocked_by
        return graded

    def try_blocked(self, record: Record, submission: Submission) -> None:
        examiner = self._examiner(record, submission)
        for name in self._lab.rubric.items:
            if name in record.outcomes and record.outcomes[name].blocked_by:
                record.outcomes[name] = examiner.outcome_of(name)

    def _examiner(self, record: Record, submission: Submission) -> Examiner:
        return Examiner(self._lab, submission, self._venue, self._granted.get(record.name, ()))

    def _new_record(self, hand_in: HandIn, submission: Submission) -> Record:
        lab = self._lab
        missing = [lab.rubric.names[each] for each in PROGRAMS if each not in submission.programs]
        lack = f"it has no {' and no '.join(missing)}" if missing else ""
        return Record(
            name=hand_in.name,
            source=printable(str(hand_in.path)),
            participant=printable(hand_in.participant),
            sha256=submission.sha256,
            seed=lab.seed,
            limits=lab.rubric.limits._asdict(),
            platform=hand_in.platform,
            handed_in=hand_in.handed_in,
            is_late=hand_in.is_late,
            terms=lab.digest,
            problem=printable(submission.problem or lack),
            forgiven=[
                *dict.fromkeys(printable(lab.wording.spell(each)) for each in submission.forgiven)
            ],
            versions=[printable(lab.wording.spell(each)) for each in submission.versions],
            fingerprint=fingerprint_of(submission.code().values()),
        )


def _each(
    work: Callable[..., Graded],
    tasks: Sequence[tuple[Any, ...]],
    at_once: int,
) -> Iterator[tuple[HandIn, Graded]]:
    if len(tasks) <= 1:
        yield from ((task[0], work(*task)) for task in tasks)
        return
    # Processes, since entering a sandbox's network takes a fork, which is unsafe with threads.
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(
        min(len(tasks), at_once), forking, initializer=die_with_parent
    ) as pool:
        futures = {pool.submit(work, *task): task[0] for task in tasks}
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            pool.shutdown(cancel_futures=True)
