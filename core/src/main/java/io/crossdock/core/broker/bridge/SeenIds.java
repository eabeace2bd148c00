package io.crossdock.core.broker.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Connector;
import io.crossdock.api.Content;
import io.crossdock.api.Digests;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The latest ids that an inbound bridge has stored: a ring in stored state, which changes together with the messages. */
final class SeenIds {
    /** A source repeats only unacknowledged messages, so several times the largest window is enough. */
    private static final int SLOTS = 4_096;

    private static final String NEXT = "next";

    private final String group;
    private final @Nullable String[] ring = new String[SLOTS];
    private final Set<String> all = new HashSet<>();
    private int next;

    SeenIds(String group, Map<String, byte[]> stored) {
        this.group = group;
        stored.forEach((key, value) -> {
            String text = new String(value, UTF_8);
            if (key.equals(NEXT)) {
                next = Integer.parseInt(text);
            } else if (Character.isDigit(key.charAt(0))) {
                ring[Integer.parseInt(key)] = text;
                all.add(text);
            }
        });
    }

    /**
     * Applications reuse ids, so a repeat must also have the same body, address and fields. The result is the digest of the
     * id and the body, a colon, and the digest of the rest. It is null for a message without an id.
     */
    static @Nullable String of(Connector.Arrival arrival) {
        Message message = arrival.message();
        if (arrival.sourceId() == null) {
            return null;
        }
        try {
            Content content = message.sentContent();
            // Some providers list a message's properties in a different order each time.
            List<String> properties = content.properties().stream()
                    .map(property -> Digests.fingerprint(property.name(), property.value()))
                    .sorted()
                    .toList();
            return Digests.fingerprint(arrival.sourceId(), content.body()) + ":"
                    + Digests.fingerprint(
                            message.address(),
                            message.key(),
                            properties,
                            content.contentType(),
                            content.correlationId(),
                            content.replyTo(),
                            content.type(),
                            arrival.details());
        } catch (Refusal unreadable) {
            return null;
        }
    }

    /** A stored id may be without its second digest, and then the first decides. */
    boolean contains(String id) {
        return all.contains(id) || all.contains(id.substring(0, id.indexOf(':')));
    }

    /** Call {@link #committed} with the same ids if the transaction succeeds. */
    void record(List<String> ids, Transaction transaction) {
        for (int i = 0; i < ids.size(); i++) {
            transaction.change(StateChange.put(
                    group, String.valueOf((next + i) % SLOTS), ids.get(i).getBytes(UTF_8)));
        }
        if (!ids.isEmpty()) {
            transaction.change(StateChange.put(
                    group, NEXT, String.valueOf((next + ids.size()) % SLOTS).getBytes(UTF_8)));
        }
    }

    void committed(List<String> ids) {
        for (String id : ids) {
            all.remove(ring[next]);
            ring[next] = id;
            all.add(id);
            next = (next + 1) % SLOTS;
        }
    }
}
