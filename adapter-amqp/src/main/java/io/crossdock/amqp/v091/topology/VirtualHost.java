package io.crossdock.amqp.v091.topology;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Namespace;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A namespace as its AMQP 0-9-1 clients see it: through exchanges and keys.
 *
 * @param mounts the topic of each mounted exchange, by its name
 */
public record VirtualHost(String namespace, Map<String, String> mounts) {
    public static final String TOPIC_EXCHANGE = "amq.topic";

    private static final String TOPIC_SCHEME = "topic://";

    /** The default exchange has no name on the wire. */
    public static String coreName(String exchange) {
        return exchange.isEmpty() ? ExchangeSpec.BY_NAME : exchange;
    }

    public static String exchange(Address.Exchange address) {
        return address.name().equals(ExchangeSpec.BY_NAME) ? "" : address.name();
    }

    /** Where a publish goes. A reply to a requester that listens on a topic comes by the default exchange. */
    public static Address.Exchange target(String exchange, String key, List<String> otherKeys) {
        return exchange.isEmpty() && key.startsWith(TOPIC_SCHEME)
                ? new Address.Exchange(TOPIC_EXCHANGE, key.substring(TOPIC_SCHEME.length()))
                : new Address.Exchange(coreName(exchange), key, otherKeys);
    }

    /** The key on the default exchange that leads to a reply address. */
    public static String replyKey(Address address) {
        return address instanceof Topic topic ? TOPIC_SCHEME + Address.Exchange.respell(topic.name()) : address.name();
    }

    /** The exchange and key by which a message seems to have come. */
    public Address.Exchange spell(Address.@Nullable Exchange via, Address address) {
        if (via != null) {
            return via;
        }
        if (address instanceof Address.Exchange exchange) {
            return exchange;
        }
        if (!(address instanceof Topic topic)) {
            return new Address.Exchange(ExchangeSpec.BY_NAME, address.name());
        }
        Address.Exchange nearest = new Address.Exchange(TOPIC_EXCHANGE, Address.Exchange.respell(topic.name()));
        for (Map.Entry<String, String> mount : mounts.entrySet()) {
            String key = Address.Exchange.keyBelow(mount.getValue(), topic);
            if (key != null && key.length() < nearest.key().length()) {
                nearest = new Address.Exchange(mount.getKey(), key);
            }
        }
        return nearest;
    }

    public String describe(String kind, String name) {
        return kind + " " + Text.quote(name) + " in vhost '/" + (namespace.equals(Namespace.DEFAULT) ? "" : namespace)
                + "'";
    }
}
