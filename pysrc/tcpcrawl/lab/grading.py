"""`lab grade`: a class, several at a time, and then alone what may have failed for lack of time."""

import multiprocessing
import os
from collections.abc import Generator
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.lab.advice import advice_for
from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.names import seed_for
from tcpcrawl.lab.results.likeness import fingerprint_of
from tcpcrawl.lab.results.record import Record
from tcpcrawl.lab.running.linux import die_with_parent
from tcpcrawl.lab.running.supervisor import StartError
from tcpcrawl.lab.sandbox import Sandbox
from tcpcrawl.lab.sources import Source
from tcpcrawl.lab.submission import PROGRAMS, Submission, load
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.wording import printable

_AT_ONCE_ON_A_CORE = 2  # Part of each submission's time is spent waiting.


class Grader(NamedTuple):
    lab: Lab
    secrets: list[Path]  # What no submission may see.

    def grade_all(self, sources: list[Source]) -> Generator[Record, None, None]:
        """Each record as soon as it is final."""
        doubtful = []
        workers = min(len(sources), _AT_ONCE_ON_A_CORE * len(os.sched_getaffinity(0)))
        # Processes, since entering a sandbox's network takes a fork, which is unsafe with threads.
        forking = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(workers, forking, initializer=die_with_parent) as pool:
            futures = {pool.submit(self.grade, source): source for source in sources}
            try:
                for future in as_completed(futures):
                    record = future.result()
                    if any(outcome.depends_on_timing for outcome in record.outcomes.values()):
                        doubtful.append((futures[future], record))
                    else:
                        yield record
            finally:
                pool.shutdown(cancel_futures=True)
        for source, record in doubtful:
            yield self.grade(source, record)

    def grade(self, source: Source, earlier: Record | None = None) -> Record:
        """Of an earlier try, only what timing may have cost is tried again."""
        submission = load(source)
        record = self._new_record(source, submission)
        sandbox = Sandbox(self.lab.rubric.limits, self.secrets)
        seed_of = partial(seed_for, self.lab.seed)
        examiner = Examiner(submission, sandbox, self.lab.stop_words, seed_of)
        settled = {
            name: outcome
            for name, outcome in (earlier.outcomes if earlier else {}).items()
            if not outcome.depends_on_timing and not outcome.blocked_by
        }
        examiner.outcomes |= settled
        try:
            for name in self.lab.rubric.items:
                examiner.outcome_of(name)
        except StartError as error:
            record.problem = printable(f"the sandbox did not start: {error}")
        record.outcomes = examiner.outcomes
        for name, outcome in record.outcomes.items():
            outcome.was_run_alone = bool(earlier and outcome.runs) and name not in settled
        record.advice = advice_for(submission, record.outcomes.values())
        return record

    def _new_record(self, source: Source, submission: Submission) -> Record:
        missing = [program for program in PROGRAMS if program not in submission.programs]
        lack = f"it has no {' and no '.join(missing)}" if missing else ""
        return Record(
            name=source.name,
            source=printable(str(source.path)),
            participant=source.participant and printable(source.participant),
            sha256=submission.sha256,
            seed=self.lab.seed,
            limits=self.lab.rubric.limits._asdict(),
            problem=printable(submission.problem or lack),
            forgiven=list(map(printable, submission.forgiven)),
            fingerprint=fingerprint_of(submission.scripts().values()),
        )
