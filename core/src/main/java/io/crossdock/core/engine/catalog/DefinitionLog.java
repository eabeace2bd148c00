package io.crossdock.core.engine.catalog;

import io.vertx.core.Future;

/** Where decided changes of definitions go. Called on the definitions loop, where its futures complete. */
public interface DefinitionLog {
    /**
     * Stores a change that was decided against the catalog as it is now, and completes once the catalog has it. Gives
     * false instead if another node changed the same key first; the catalog then has that change.
     */
    Future<Boolean> commit(String key, DefinitionChange change);

    /** Completes once every node that serves has what the catalog has now. */
    Future<Void> settled();
}
