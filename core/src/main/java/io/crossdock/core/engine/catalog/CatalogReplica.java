package io.crossdock.core.engine.catalog;

import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.journal.Journal;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Workers;
import io.crossdock.core.engine.loop.TurnLoop;
import java.io.Closeable;
import java.io.IOException;

/** This node's copy of the definitions. */
public final class CatalogReplica implements Closeable {
    public static final String FOLDER = "definitions";

    private final BrokerCatalog catalog = new BrokerCatalog();
    private final Journal journal;
    private final Replica<DefinitionChange> replica;

    public CatalogReplica(TurnLoop loop, Journal journal, Workers workers, FreeSpace space, long checkpointMillis) {
        this.journal = journal;
        this.replica = new Replica<>(
                "the definitions", loop, journal, catalog.stateMachine(), workers, space, checkpointMillis);
    }

    public BrokerCatalog catalog() {
        return catalog;
    }

    public Replica<DefinitionChange> replica() {
        return replica;
    }

    /** Call it only once the replica's worker threads are idle. */
    @Override
    public void close() throws IOException {
        journal.close();
    }
}
