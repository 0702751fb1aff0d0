/** The only package that touches Delta. Much of what it calls is internal to Delta, so it checks Delta's version. */
package dev.varve.connectors.delta;
