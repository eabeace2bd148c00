package io.crossdock.stream.request;

import io.crossdock.api.Address;
import io.crossdock.api.Cluster;
import io.crossdock.api.LogSpec;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.config.GroupConfig;
import io.crossdock.stream.coordinator.CoordinatorCalls;
import io.crossdock.stream.coordinator.Coordinators;
import io.crossdock.stream.group.Group;
import io.crossdock.stream.group.Groups;
import io.crossdock.stream.transaction.TransactionalId;
import io.crossdock.stream.transaction.Transactions;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The context of one request. Its session and partitions may be used only on the connection's loop. */
public record Call(
        Server server,
        Session session,
        Partitions partitions,
        ConnectionState state,
        Advertised address,
        short version,
        String clientId) {

    /** Throws Kafka's error if there is no such topic. */
    LogRef log(String name) {
        if (ReplyTokens.isToken(name)) {
            throw Errors.INVALID_TOPIC_EXCEPTION.exception("a reply address takes only sends, outside a transaction");
        }
        LogRef log = partitions.find(name);
        if (log == null) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception("there is no topic " + Text.quote(name));
        }
        return log;
    }

    LogRef log(Uuid id) {
        LogRef log = server.topicIds().find(partitions, id);
        if (log == null) {
            throw Errors.UNKNOWN_TOPIC_ID.exception();
        }
        return log;
    }

    /** Throws Kafka's error if the topic has no such partition. */
    LogRef log(String name, int partition) {
        LogRef log = log(name);
        if (partition < 0 || partition >= log.partitions()) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        return log;
    }

    int shardOfGroup(String id) {
        return server.host().cluster().shardOf(Groups.PREFIX + id);
    }

    int shardOfTransaction(String id) {
        return server.host().cluster().shardOf(TransactionalId.PREFIX + id);
    }

    /** Runs on the coordinators' loop, and answers on the connection's. */
    <T> Future<T> withGroup(String id, Function<Groups, Future<T>> request) {
        return coordinate(shardOfGroup(id), at -> request.apply(at.groups));
    }

    /** As {@link #withGroup}, for a transactional id. */
    <T> Future<T> withTransaction(String id, Function<Transactions, Future<T>> request) {
        return coordinate(shardOfTransaction(id), at -> request.apply(at.transactions));
    }

    <T> Future<T> coordinate(int shard, Function<Coordinators, Future<T>> request) {
        Coordinators coordinators = server.coordinators().get(shard);
        if (coordinators != null) {
            return coordinators.ask(session.loop(), request);
        }
        Errors error = owns(shard) ? Errors.COORDINATOR_LOAD_IN_PROGRESS : Errors.NOT_COORDINATOR;
        return Future.failedFuture(error.exception());
    }

    private boolean owns(int shard) {
        return server.host().cluster().ownerOf(shard) == self();
    }

    /**
     * Tools ask every broker for a listing, so each lists its own shards. While a shard has no owner, no listing is whole.
     */
    <T> Future<List<T>> list(Function<Coordinators, List<T>> request) {
        Cluster cluster = server.host().cluster();
        List<Future<List<T>>> parts = new ArrayList<>();
        for (int shard = 0; shard < cluster.shards(); shard++) {
            if (cluster.ownerOf(shard) == 0) {
                return Future.failedFuture(Errors.COORDINATOR_LOAD_IN_PROGRESS.exception());
            } else if (owns(shard)) {
                parts.add(coordinate(shard, request.andThen(Future::succeededFuture)));
            }
        }
        return Future.all(parts)
                .map(done ->
                        parts.stream().flatMap(part -> part.result().stream()).toList());
    }

    Map<Integer, Advertised> brokers() {
        return server.brokers(address);
    }

    int self() {
        return server.host().cluster().self();
    }

    Group.Caller caller() {
        String remote = session.client().remoteAddress();
        return new Group.Caller(clientId, "/" + remote.substring(0, Math.max(0, remote.lastIndexOf(':'))));
    }

    /** Throws a refusal unless the user may read a topic of this name, whether or not there is one. */
    void checkRead(String topic) {
        if (Address.Log.isLegal(topic)) {
            partitions.checkRead(new LogRef(0, LogSpec.named(topic), 1));
        }
    }

    CoordinatorCalls coordinators() {
        return new CoordinatorCalls(server.host().cluster(), session.loop());
    }

    Future<GroupConfig> groupConfig(String id) {
        return coordinators().config(id).map(this::groupConfig);
    }

    GroupConfig groupConfig(Map<String, String> given) {
        return GroupConfig.defaults(server.host().settings()).restored(given);
    }

    /** A member that leaves may name topics that it can no longer read. */
    void checkSubscription(@Nullable List<String> topics, int memberEpoch) {
        if (topics != null && memberEpoch >= 0) {
            topics.forEach(this::checkRead);
        }
    }

    /** Describes each group on its coordinator's loop, or says why it cannot. */
    <T> Future<List<T>> describeGroups(
            List<String> ids, BiFunction<Groups, String, T> describe, BiFunction<String, Throwable, T> failed) {
        List<Future<T>> all = ids.stream()
                .distinct()
                .map(id -> withGroup(id, groups -> Future.succeededFuture(describe.apply(groups, id)))
                        .otherwise(failure -> failed.apply(id, failure)))
                .toList();
        return Future.all(all).map(done -> done.list());
    }
}
