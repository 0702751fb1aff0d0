package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;

/**
 * One operator of a logical plan. Refresh is derived from the two questions that every node answers. Both are asked in
 * days, whatever the grain, and a node without periods answers "all days".
 */
public sealed interface Node permits Scan, Node.Unary {
    /** The output days that a change to these input days can alter. */
    default Days affects(Days changed) {
        return changed;
    }

    /** The input days that these output days are computed from. */
    default Days needs(Days wanted) {
        return wanted;
    }

    <R> R accept(Visitor<R> visitor);

    /** A node with one input. */
    sealed interface Unary extends Node
            permits Filter, Project, Flatten, Join, Select, Identify, Fold, PivotNode, WindowNode, RetentionNode, Top {
        Node input();
    }

    /** A node that turns rows into states which merge in any order, and so can be stored. */
    sealed interface Fold extends Unary permits Aggregate, Presence {}

    /** A pass over the algebra. It has no default methods, so a new node stops every pass from compiling. */
    interface Visitor<R> {
        R scan(Scan node);

        R filter(Filter node);

        R project(Project node);

        R flatten(Flatten node);

        R join(Join node);

        R select(Select node);

        R identify(Identify node);

        R aggregate(Aggregate node);

        R presence(Presence node);

        R pivot(PivotNode node);

        R window(WindowNode node);

        R retention(RetentionNode node);

        R top(Top node);
    }
}
