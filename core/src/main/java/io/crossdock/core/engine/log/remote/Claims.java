package io.crossdock.core.engine.log.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.state.StateChanged;
import io.crossdock.core.engine.state.StoredState;
import io.vertx.core.Future;
import java.util.HexFormat;
import java.util.List;

/**
 * Shows that one shard's objects are this broker's. A claim is a number and a token, stored first in the shard and then as an
 * empty object; the highest in the store decides. Each new leader makes the next one, and so does a leader whose files have
 * been copied. So a second broker, and also a restored or copied data folder, finds a claim that is not its own, and
 * changes nothing in the store. Owned by the shard's loop.
 */
final class Claims {
    private static final String GROUP = "core/objects";
    private static final String CURRENT = "claim";
    private static final String PREVIOUS = "previous";
    private static final int NUMBER_CHARS = 16;

    private final Loop loop;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final StoredState stored;
    private final RemoteStorage remote;
    private final String folder;

    Claims(
            Loop loop,
            BatchAccumulator<JournalRecord> accumulator,
            StoredState stored,
            RemoteStorage remote,
            String shard) {
        this.loop = loop;
        this.accumulator = accumulator;
        this.stored = stored;
        this.remote = remote;
        folder = shard + "/claims/";
    }

    private String own(String key) {
        return new String(stored.view(GROUP).getOrDefault(key, new byte[0]), UTF_8);
    }

    /** The names of the claims in the store, lowest first. */
    private Future<List<String>> list() {
        return Calls.offLoop(
                loop,
                remote.threads.uploads(),
                () -> remote.store().list(folder).stream()
                        .map(key -> key.substring(folder.length()))
                        .filter(name -> name.matches("[0-7][0-9a-f]{15}-[0-9a-f]{16}"))
                        .toList());
    }

    private static String highest(List<String> names) {
        return names.isEmpty() ? "" : names.get(names.size() - 1);
    }

    /** Fails unless the store is this shard's. It also finishes a claim that a crash kept from the store. */
    Future<Void> check(boolean hasObjects) {
        return list().compose(names -> {
            String highest = highest(names);
            String url = remote.store().urlOf(folder);
            if (highest.isEmpty() && hasObjects) {
                throw Refusal.conflict(url
                        + " is empty, though this shard has uploaded segments; every node must reach the same store");
            } else if (highest.equals(own(CURRENT))) {
                return Futures.done();
            } else if (highest.isEmpty() || highest.equals(own(PREVIOUS))) {
                return publish();
            }
            throw Refusal.conflict(
                    url
                            + " is claimed by another broker, or by the one that this data was copied from; use another objectStore.url, or if that broker is gone for good, run 'crossdock store claim'");
        });
    }

    /** Call it after {@link #check}. */
    Future<Void> renew() {
        return follow(own(CURRENT)).compose(claimed -> check(false));
    }

    /** Takes the store from whoever has it. */
    Future<Void> takeOver() {
        return list().compose(names -> follow(highest(names)));
    }

    private Future<Void> follow(String last) {
        long number = last.isEmpty() ? 0 : HexFormat.fromHexDigitsToLong(last, 0, NUMBER_CHARS);
        put(PREVIOUS, last);
        put(CURRENT, HexFormat.of().toHexDigits(number + 1) + "-" + remote.newToken());
        return accumulator.synced().compose(committed -> publish());
    }

    private Future<Void> publish() {
        String key = folder + own(CURRENT);
        return Calls.offLoop(loop, remote.threads.uploads(), () -> {
                    remote.store().put(key, new byte[0]);
                    for (String other : remote.store().list(folder)) {
                        if (other.compareTo(key) < 0) {
                            remote.store().delete(other);
                        }
                    }
                    return key;
                })
                .mapEmpty();
    }

    /** Completes once a record has been committed, which shows that no other node had begun to lead before this call. */
    Future<Void> confirmLead() {
        put(CURRENT, own(CURRENT));
        return accumulator.synced();
    }

    private void put(String key, String name) {
        accumulator.append(new StateChanged(StateChange.put(GROUP, key, name.getBytes(UTF_8))));
    }
}
