package io.crossdock.jms.failover;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code failover:} connection has done, so that it is not done again when the client replays it. It belongs to
 * the loop of the connection's socket, and passes to the next socket through {@link Histories}.
 *
 * <p>Each producer's last stored sequence number is kept in memory. To outlive a crash, a mark is also stored
 * atomically with each synchronous send to a queue, one for each session, with each XA branch, and for each producer
 * when the socket is lost. A mark's key is the connection, a line break, and the session or the branch.
 */
public final class History {
    private static final String BRANCHES = "$xa";
    private static final String LOST = "$lost";
    private static final char SEPARATOR = '\n';
    private static final int MAX_REMEMBERED = 1_024;

    private final String connection;
    private final Map<String, Long> sequences = new LinkedHashMap<>(16, 0.75f, true);

    /** The change that removes each stored mark, least recently written first. */
    private final Set<StateChange> marks = new LinkedHashSet<>();

    private @Nullable StateStore store;
    private boolean resumed;
    private Set<String> preparedAtResume = Set.of();

    History(String connection) {
        this.connection = connection;
    }

    /** Starts recording. It is never called for a client that cannot replay. */
    void begin(StateStore store, boolean resumed) {
        this.store = store;
        this.resumed = resumed;
    }

    public boolean isResumed() {
        return resumed;
    }

    boolean isEmpty() {
        return sequences.isEmpty() && marks.isEmpty();
    }

    public boolean isReplay(MessageId id) {
        return resumed && id.getProducerSequenceId() <= sequences.getOrDefault(producer(id), Long.MIN_VALUE);
    }

    public void stored(MessageId id) {
        if (store != null) {
            sequences.merge(producer(id), id.getProducerSequenceId(), Math::max);
            if (sequences.size() > MAX_REMEMBERED) {
                sequences.remove(sequences.keySet().iterator().next());
            }
        }
    }

    /** What to store with this send, if anything. A group named after the queue is on its shard, and costs no sync. */
    public @Nullable StateChange mark(ActiveMQMessage sent, Address to) {
        if (store == null
                || !sent.isResponseRequired()
                || !(to instanceof Address.Queue)
                || to.name().startsWith(QueueSpec.RESERVED_PREFIX)) {
            return null;
        }
        MessageId id = sent.getMessageId();
        return mark(
                to.name(),
                Long.toString(id.getProducerId().getSessionId()),
                producer(id) + " " + id.getProducerSequenceId());
    }

    /** Stores every producer's number, since the client may come back on another node. */
    public Future<Void> save() {
        List<StateChange> numbers = sequences.entrySet().stream()
                .map(last -> mark(LOST, last.getKey(), last.getKey() + " " + last.getValue()))
                .toList();
        return store == null || numbers.isEmpty() ? Future.succeededFuture() : store.write(numbers);
    }

    /** What to store with this branch, if anything. */
    public @Nullable StateChange markBranch(String branch) {
        return store == null ? null : mark(BRANCHES, branch, "");
    }

    public boolean hasPrepared(String branch) {
        return marks.contains(removal(BRANCHES, branch)) || preparedAtResume.contains(branch);
    }

    void setPrepared(List<String> branches) {
        preparedAtResume = Set.copyOf(branches);
    }

    public void forgetBranch(String branch) {
        marks.remove(removal(BRANCHES, branch));
    }

    private StateChange mark(String group, String name, String value) {
        StateChange removal = removal(group, name);
        marks.remove(removal);
        marks.add(removal);
        if (marks.size() > MAX_REMEMBERED) {
            List<StateChange> oldest = marks.stream().limit(MAX_REMEMBERED / 2).toList();
            oldest.forEach(marks::remove);
            Futures.logFailure(requireNonNull(store).write(oldest), "forget the oldest marks of a connection");
        }
        return new StateChange(group, removal.key(), value.getBytes(UTF_8));
    }

    private StateChange removal(String group, String name) {
        return StateChange.remove(group, connection + SEPARATOR + name);
    }

    static String connectionOf(String markKey) {
        return markKey.substring(0, markKey.lastIndexOf(SEPARATOR));
    }

    void recover(String group, String key, byte[] value) {
        marks.add(StateChange.remove(group, key));
        if (value.length > 0) {
            String[] producerAndNumber = new String(value, UTF_8).split(" ", 2);
            sequences.merge(producerAndNumber[0], Long.parseLong(producerAndNumber[1]), Math::max);
        }
    }

    public void erase() {
        if (store != null) {
            erase(store);
        }
    }

    void erase(StateStore from) {
        if (!marks.isEmpty()) {
            Futures.logFailure(from.write(List.copyOf(marks)), "forget the marks of a connection");
        }
    }

    private static String producer(MessageId id) {
        return id.getProducerId().getSessionId() + ":" + id.getProducerId().getValue();
    }
}
