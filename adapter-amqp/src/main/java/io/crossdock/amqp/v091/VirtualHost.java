package io.crossdock.amqp.v091;

import io.crossdock.api.Address;
import io.crossdock.api.SpaceSpec;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Translates between a client's names and core's.
 *
 * @param name empty for {@code /}, which is the shared namespace
 * @param prefix precedes the names of its queues, streams and exchanges
 * @param mounts the topic of each mounted exchange, by its name in core
 */
record VirtualHost(String name, String prefix, String defaultSpace, Map<String, String> mounts) {
    static final String TOPIC_EXCHANGE = "amq.topic";
    private static final String TOPIC_SCHEME = "topic://";

    VirtualHost(String name, String prefix, Map<String, String> mounts) {
        this(name, prefix, prefix + SpaceSpec.BY_NAME, mounts);
    }

    String outside(String name) {
        return prefix.isEmpty() ? name : prefix + name;
    }

    String inside(String name) {
        return name.startsWith(prefix) ? name.substring(prefix.length()) : name;
    }

    String space(String exchange) {
        return exchange.isEmpty() ? defaultSpace : outside(exchange);
    }

    String exchange(Address.Space address) {
        return address.name().equals(defaultSpace) ? "" : inside(address.name());
    }

    /** Where a publish goes. A reply to a requester that listens on a topic comes by the default exchange. */
    Address.Space target(String exchange, String key, List<String> otherKeys) {
        return exchange.isEmpty() && key.startsWith(TOPIC_SCHEME)
                ? new Address.Space(outside(TOPIC_EXCHANGE), key.substring(TOPIC_SCHEME.length()))
                : new Address.Space(space(exchange), key, otherKeys);
    }

    /** The key on the default exchange that leads to a reply address. */
    String replyKey(Address address) {
        return address instanceof Topic topic ? TOPIC_SCHEME + topicKey(topic) : inside(address.name());
    }

    /** The exchange and key by which a message seems to have come. */
    Address.Space spell(Address.@Nullable Space via, Address address) {
        if (via != null && via.name().startsWith(prefix)) {
            return via;
        }
        if (address instanceof Address.Space space) {
            return space;
        }
        if (!(address instanceof Topic topic)) {
            return new Address.Space(defaultSpace, inside(address.name()));
        }
        Address.Space nearest = new Address.Space(outside(TOPIC_EXCHANGE), topicKey(topic));
        for (Map.Entry<String, String> mount : mounts.entrySet()) {
            String key = Address.Space.keyBelow(mount.getValue(), topic);
            if (key != null
                    && mount.getKey().startsWith(prefix)
                    && key.length() < nearest.key().length()) {
                nearest = new Address.Space(mount.getKey(), key);
            }
        }
        return nearest;
    }

    private String topicKey(Topic topic) {
        return Objects.requireNonNullElse(Address.Space.keyBelow(name, topic), Address.Space.respell(topic.name()));
    }

    String describe(String kind, String name) {
        return kind + " " + Text.quote(name) + " in vhost '/" + this.name + "'";
    }
}
