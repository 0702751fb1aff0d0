package dev.varve.planner.decision;

import dev.varve.planner.state.Pin;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Reads Delta logs for a planner. */
public interface LogObserver {
    /** An input's commits after a version. Nothing if its log no longer has them all, or no longer has that very version. */
    Optional<ChangeLog> log(String input, Pin since);

    /** What someone else did to the rows of the step's own table since its checkpoint, if anything. */
    Optional<String> foreignWrites();

    static Optional<ChangeLog> log(StepFacts facts, InputFacts input, Answers<? extends LogObserver> answers) {
        return facts.pinned(input)
                .filter(since -> facts.continues(input))
                .flatMap(since ->
                        answers.to(List.of("log", input.name()), observer -> observer.log(input.name(), since)));
    }

    static Optional<String> foreignWrites(StepFacts facts, Answers<? extends LogObserver> answers) {
        return facts.table().untouched()
                ? Optional.empty()
                : answers.to("foreign writes", observer -> observer.foreignWrites());
    }

    /** Why an input that is read whole no longer gives what it gave, if so. Compaction is no change. */
    static Optional<String> change(
            StepFacts facts, InputFacts input, Answers<? extends LogObserver> answers, Predicate<ChangeLog> matters) {
        if (input.coming().isPresent() || input.pin().isEmpty()) {
            return Optional.of(
                    input.name() + (input.coming().isPresent() ? " will have changed" : " has no log of its changes"));
        }
        return log(facts, input, answers)
                        .filter(log -> !log.remapped() && !matters.test(log))
                        .isPresent()
                ? Optional.empty()
                : Optional.of(input.name() + " changed");
    }
}
