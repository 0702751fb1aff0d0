package dev.varve.planner.decision;

import dev.varve.api.spi.Days;
import java.util.Optional;

/** What a run is asked for. */
public record Request(String runId, int today, boolean rebuild, Optional<Days> backfill, Optional<Integer> asOf) {}
