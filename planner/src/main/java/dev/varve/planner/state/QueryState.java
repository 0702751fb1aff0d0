package dev.varve.planner.state;

import java.util.Map;

/** The state file of a query with a reach: the days of each such input's files, by the input's name. */
public record QueryState(Map<String, DayIndex> indexes) {}
