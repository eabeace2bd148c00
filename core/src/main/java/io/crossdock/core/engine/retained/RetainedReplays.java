package io.crossdock.core.engine.retained;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The replays of retained messages into one queue that are under way. A replay leaves out the topics that have had a
 * publish since it began, so that a subscriber never gets a stale retained message after a newer one.
 */
public final class RetainedReplays {
    private final Map<Long, Set<Address>> publishedByReplay = new HashMap<>();

    public void begin(long replayId) {
        publishedByReplay.put(replayId, new HashSet<>());
    }

    public void admitted(Message message) {
        if (!publishedByReplay.isEmpty() && !message.replayed()) {
            publishedByReplay.values().forEach(topics -> topics.add(message.address()));
        }
    }

    /** Throws a refusal if the replay began under another leader, which alone knew what was published since. */
    public List<Message> withoutStale(long replayId, List<Message> retained) {
        Set<Address> published = publishedByReplay.get(replayId);
        if (published == null) {
            throw Refusal.unavailable("another node took over the shard meanwhile; subscribe again");
        }
        return retained.stream()
                .filter(message -> !published.contains(message.address()))
                .toList();
    }

    public boolean isEmpty() {
        return publishedByReplay.isEmpty();
    }

    public void end(long replayId) {
        publishedByReplay.remove(replayId);
    }
}
