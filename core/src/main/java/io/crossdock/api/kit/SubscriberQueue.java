package io.crossdock.api.kit;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.Futures;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Receiver;
import io.crossdock.api.Session;
import io.crossdock.api.Subscription;
import io.vertx.core.Future;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The temporary queue of one consumer of topics, or of an exchange. */
final class SubscriberQueue implements ConsumerSource {
    private final String name = "$temp-subscriber-" + UUID.randomUUID();
    private final List<Subscription> topics;
    private final Address.@Nullable Exchange exchange;
    private final @Nullable String selector;
    private boolean retained;

    SubscriberQueue(List<Subscription> topics, Address.@Nullable Exchange exchange, @Nullable String selector) {
        this.topics = topics;
        this.exchange = exchange;
        this.selector = selector;
    }

    SubscriberQueue withRetained() {
        retained = true;
        return this;
    }

    @Override
    public Future<Consumer> open(Session session, Receiver receiver) {
        return session.queues()
                .declare(QueueSpec.named(name)
                        .withKind(QueueSpec.Kind.TEMPORARY)
                        .withScope(QueueSpec.Scope.GENERATED)
                        .withSubscriptions(retained ? List.of() : topics))
                .compose(declared -> Futures.forEach(
                        retained ? topics.stream() : Stream.<Subscription>empty(),
                        topic -> session.queues().subscribe(name, topic, true)))
                .compose(declared -> exchange == null
                        ? Futures.done()
                        : session.exchanges()
                                .bind(ExchangeBinding.of(exchange.name(), new Address.Queue(name), exchange.key()))
                                .mapEmpty())
                .compose(bound ->
                        session.queues().consume(name, ConsumerOptions.DEFAULT.withSelector(selector), receiver));
    }

    /** If this fails, the queue still goes with its session. */
    @Override
    public Future<Void> cleanUp(Session session, boolean unsubscribe) {
        return session.queues().find(name) == null
                ? Futures.done()
                : session.queues().delete(name).otherwiseEmpty();
    }
}
