package io.crossdock.amqp.v091.topology;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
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
public record VirtualHost(String name, String prefix, String defaultExchange, Map<String, String> mounts) {
    public static final String TOPIC_EXCHANGE = "amq.topic";
    private static final String TOPIC_SCHEME = "topic://";

    public VirtualHost(String name, String prefix, Map<String, String> mounts) {
        this(name, prefix, prefix + ExchangeSpec.BY_NAME, mounts);
    }

    public String outside(String name) {
        return prefix.isEmpty() ? name : prefix + name;
    }

    public String inside(String name) {
        return name.startsWith(prefix) ? name.substring(prefix.length()) : name;
    }

    String coreName(String exchange) {
        return exchange.isEmpty() ? defaultExchange : outside(exchange);
    }

    public String exchange(Address.Exchange address) {
        return address.name().equals(defaultExchange) ? "" : inside(address.name());
    }

    /** Where a publish goes. A reply to a requester that listens on a topic comes by the default exchange. */
    public Address.Exchange target(String exchange, String key, List<String> otherKeys) {
        return exchange.isEmpty() && key.startsWith(TOPIC_SCHEME)
                ? new Address.Exchange(outside(TOPIC_EXCHANGE), key.substring(TOPIC_SCHEME.length()))
                : new Address.Exchange(coreName(exchange), key, otherKeys);
    }

    /** The key on the default exchange that leads to a reply address. */
    public String replyKey(Address address) {
        return address instanceof Topic topic ? TOPIC_SCHEME + topicKey(topic) : inside(address.name());
    }

    /** The exchange and key by which a message seems to have come. */
    public Address.Exchange spell(Address.@Nullable Exchange via, Address address) {
        if (via != null && via.name().startsWith(prefix)) {
            return via;
        }
        if (address instanceof Address.Exchange exchange) {
            return exchange;
        }
        if (!(address instanceof Topic topic)) {
            return new Address.Exchange(defaultExchange, inside(address.name()));
        }
        Address.Exchange nearest = new Address.Exchange(outside(TOPIC_EXCHANGE), topicKey(topic));
        for (Map.Entry<String, String> mount : mounts.entrySet()) {
            String key = Address.Exchange.keyBelow(mount.getValue(), topic);
            if (key != null
                    && mount.getKey().startsWith(prefix)
                    && key.length() < nearest.key().length()) {
                nearest = new Address.Exchange(mount.getKey(), key);
            }
        }
        return nearest;
    }

    private String topicKey(Topic topic) {
        return Objects.requireNonNullElse(
                Address.Exchange.keyBelow(name, topic), Address.Exchange.respell(topic.name()));
    }

    public String describe(String kind, String name) {
        return kind + " " + Text.quote(name) + " in vhost '/" + this.name + "'";
    }
}
