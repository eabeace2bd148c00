package io.crossdock.core.broker.consume;

import io.crossdock.api.Queues;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.vertx.core.Future;
import java.util.function.Predicate;

/** Carries news of queues from the definitions loop to one session. */
final class QueueWatch implements Queues.Watcher, ClientSession.Resource {
    private final Catalog catalog;
    private final ClientSession session;
    private final Predicate<String> names;
    private final Queues.Watcher watcher;
    private boolean released;

    QueueWatch(Catalog catalog, ClientSession session, Predicate<String> names, Queues.Watcher watcher) {
        this.catalog = catalog;
        this.session = session;
        this.names = names;
        this.watcher = watcher;
    }

    @Override
    public void changed(String name, boolean exists) {
        pass(name, () -> watcher.changed(name, exists));
    }

    @Override
    public void setAside(String name) {
        pass(name, () -> watcher.setAside(name));
    }

    private void pass(String name, Runnable news) {
        if (names.test(name)) {
            session.loop().execute(() -> {
                if (!released) {
                    news.run();
                }
            });
        }
    }

    @Override
    public Future<Void> release() {
        released = true;
        catalog.watchers().remove(this);
        session.forget(this);
        return Future.succeededFuture();
    }
}
