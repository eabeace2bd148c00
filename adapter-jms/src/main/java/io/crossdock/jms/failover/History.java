package io.crossdock.jms.failover;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Cluster;
import io.crossdock.api.Futures;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code failover:} connection has done, so that it is not done again when the client replays it. It belongs to
 * the loop of the connection's socket. The next socket, on any node, reads it from the stored marks.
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
    private static final long RETRY_MILLIS = 1_000;

    private final String connection;
    private final Map<String, Long> sequences = new LinkedHashMap<>(16, 0.75f, true);

    /** The change that removes each stored mark, least recently written first. */
    private final Set<StateChange> marks = new LinkedHashSet<>();

    private final Cluster cluster;

    /** The shards that were away when the client came back, and whose marks are therefore unknown. */
    private final Set<Integer> unread = new HashSet<>();

    private boolean ended;
    private @Nullable StateStore store;
    private boolean resumed;
    private Set<String> preparedAtResume = Set.of();

    private History(String connection, Cluster cluster) {
        this.connection = connection;
        this.cluster = cluster;
    }

    /** The name of the lock that the connection's socket holds. */
    public static String lockName(String connection) {
        return "openwire-connection/" + connection;
    }

    /** Call it while holding the connection's lock. It records nothing for a client that cannot replay. */
    public static Future<History> open(String connection, ConnectionInfo info, Session session, Cluster cluster) {
        History history = new History(connection, cluster);
        history.resumed = info.isFailoverReconnect();
        history.store = info.isFaultTolerant() || history.resumed ? session.state() : null;
        if (!history.resumed) {
            return Future.succeededFuture(history);
        }
        return Futures.forEach(IntStream.range(0, cluster.shards()).boxed(), shard -> history.read(session, shard))
                .compose(read -> session.preparedBranches().otherwise(List.of()))
                .map(branches -> {
                    history.preparedAtResume = Set.copyOf(branches);
                    return history;
                });
    }

    /** A shard that is away must not keep the client from the others, so it is read again later. */
    private Future<Void> read(Session session, int shard) {
        unread.add(shard);
        return session.state().readShard(shard).transform(read -> {
            if (read.succeeded()) {
                unread.remove(shard);
                read.result()
                        .forEach((group, stored) -> stored.forEach((key, value) -> {
                            if (connectionOf(key).equals(connection)) {
                                recover(group, key, value);
                            }
                        }));
            } else if (!ended) {
                session.loop().schedule(RETRY_MILLIS, () -> read(session, shard));
            }
            return Futures.done();
        });
    }

    public boolean isResumed() {
        return resumed;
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
        if (!unread.isEmpty() && unread.contains(cluster.shardOf(to.name()))) {
            throw Refusal.unavailable("the shard of " + Text.quote(to.name()) + " is away");
        }
        MessageId id = sent.getMessageId();
        return mark(
                to.name(),
                Long.toString(id.getProducerId().getSessionId()),
                producer(id) + " " + id.getProducerSequenceId());
    }

    /** Stores every producer's number, since the client may come back on another node. */
    public Future<Void> save() {
        ended = true;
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

    private void recover(String group, String key, byte[] value) {
        marks.add(StateChange.remove(group, key));
        if (value.length > 0) {
            String[] producerAndNumber = new String(value, UTF_8).split(" ", 2);
            sequences.merge(producerAndNumber[0], Long.parseLong(producerAndNumber[1]), Math::max);
        }
    }

    public void erase() {
        ended = true;
        if (store != null && !marks.isEmpty()) {
            Futures.logFailure(store.write(List.copyOf(marks)), "forget the marks of a connection");
        }
    }

    private static String producer(MessageId id) {
        return id.getProducerId().getSessionId() + ":" + id.getProducerId().getValue();
    }
}
