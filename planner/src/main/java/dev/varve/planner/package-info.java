/** Internal: planning as pure functions of a job and some facts about tables. No Spark, no I/O, no clock. */
package dev.varve.planner;
