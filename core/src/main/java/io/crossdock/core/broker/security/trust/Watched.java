package io.crossdock.core.broker.security.trust;

import io.vertx.core.Handler;
import java.util.List;

/** A value that is replaced when its source changes. Any thread may read it. */
public interface Watched<T> {
    T current();

    /** The watchers are told of each new value, off the event loops. */
    List<Handler<T>> watchers();
}
