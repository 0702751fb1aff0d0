package dev.varve.planner.lowering;

import dev.varve.planner.algebra.Sql;
import java.time.DayOfWeek;
import java.time.ZoneId;
import java.util.Optional;

/**
 * What lowering must know of a recipe's time.
 *
 * @param time the recipe's own, else the source's default, if either exists
 * @param zone where its days begin: the job's zone for a TIMESTAMP, and UTC for a time that is never shifted
 */
public record Timing(Optional<Sql> time, ZoneId zone, DayOfWeek weekStart) {}
