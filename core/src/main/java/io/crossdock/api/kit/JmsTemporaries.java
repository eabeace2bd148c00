package io.crossdock.api.kit;

import io.crossdock.api.Address;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/**
 * The temporary JMS queues and topics of one connection.
 *
 * <p>A topic is never created, so a temporary one is marked by an empty temporary queue of the same name. By that any
 * connection can tell whether the topic still exists.
 */
public final class JmsTemporaries {
    public static final String QUEUE_PREFIX = "$temp-queue-";
    public static final String TOPIC_PREFIX = "$temp-topic-";

    private final Session broker;
    private final Set<String> owned = new HashSet<>();

    public JmsTemporaries(Session broker) {
        this.broker = broker;
    }

    public Future<Address> create(boolean topic) {
        if (topic) {
            return create(true, UUID.randomUUID().toString());
        }
        return broker.queues()
                .generate(
                        QueueSpec.named(QUEUE_PREFIX)
                                .withKind(QueueSpec.Kind.TEMPORARY)
                                .withScope(QueueSpec.Scope.GENERATED),
                        UUID.randomUUID())
                .map(Address.Queue::new);
    }

    /** Creates one for a client that picks the name itself. */
    public Future<Address> create(boolean topic, String id) {
        String name = (topic ? TOPIC_PREFIX : QUEUE_PREFIX) + id;
        QueueSpec.Scope scope = topic ? QueueSpec.Scope.TEMPORARY_TOPIC : QueueSpec.Scope.GENERATED;
        return broker.queues()
                .declare(
                        QueueSpec.named(name).withKind(QueueSpec.Kind.TEMPORARY).withScope(scope))
                .map(declared -> {
                    owned.add(name);
                    return topic ? Topic.of(name) : new Address.Queue(name);
                });
    }

    /** Succeeds also if an operator has deleted it already. */
    public Future<Void> delete(String name) {
        owned.remove(name);
        return broker.queues().find(name) == null
                ? Future.succeededFuture()
                : broker.queues().delete(name);
    }

    /** Throws a refusal if this is a temporary topic that is gone. */
    public void checkExists(Address address) {
        if (address instanceof Topic && address.name().startsWith(TOPIC_PREFIX)) {
            checkExists(address.name());
        }
    }

    /** Throws a refusal if this is a temporary topic of another connection. */
    public void checkMaySubscribe(String topic) {
        if (topic.startsWith(TOPIC_PREFIX) && !owned.contains(topic)) {
            checkExists(topic);
            throw Refusal.forbidden("only the connection that made a temporary topic may receive from it");
        }
    }

    private void checkExists(String topic) {
        if (broker.queues().find(topic) == null) {
            throw Refusal.notFound("the temporary topic " + Text.quote(topic) + " does not exist");
        }
    }
}
