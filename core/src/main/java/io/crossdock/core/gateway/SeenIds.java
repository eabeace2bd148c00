package io.crossdock.core.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The latest ids that an inbound bridge has stored: a ring in stored state, which changes together with the messages. */
final class SeenIds {
    /** A source repeats only what it has not heard about, so this is several times the largest window. */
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
            } else {
                ring[Integer.parseInt(key)] = text;
                all.add(text);
            }
        });
    }

    boolean contains(String id) {
        return all.contains(id);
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
