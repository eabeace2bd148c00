package io.crossdock.cluster.link;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Futures that wait for the local definitions to reach a version. Owned by the definitions' loop. */
public final class Versions {
    private final Loop loop;
    private final BrokerCatalog catalog;
    private final NavigableMap<Long, Promise<Void>> waiting = new TreeMap<>();

    public Versions(Loop loop, BrokerCatalog catalog) {
        this.loop = loop;
        this.catalog = catalog;
    }

    public long current() {
        return catalog.version();
    }

    public Future<Void> reached(long version) {
        return catalog.version() >= version
                ? Future.succeededFuture()
                : waiting.computeIfAbsent(version, unused -> Promise.promise()).future();
    }

    public void advanced() {
        while (!waiting.isEmpty() && waiting.firstKey() <= catalog.version()) {
            loop.execute(waiting.pollFirstEntry().getValue()::complete);
        }
    }
}
