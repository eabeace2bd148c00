package io.crossdock.stream.request;

import io.crossdock.api.Cluster;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.coordinator.Coordinators;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** The context of one request. Its session and partitions may be used only on the connection's loop. */
public record Call(
        Server server, Session session, Partitions partitions, Advertised address, short version, String clientId) {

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

    /** Runs on the coordinators' loop, and answers on the connection's. */
    <T> Future<T> coordinate(Function<Coordinators, Future<T>> request) {
        Coordinators coordinators = server.coordinators();
        return coordinators == null
                ? Future.failedFuture(Errors.NOT_COORDINATOR.exception())
                : coordinators.ask(session.loop(), request);
    }

    /** Tools ask every broker for a listing, so a node that is not the coordinator answers with an empty one. */
    <T> Future<List<T>> list(Function<Coordinators, List<T>> request) {
        Cluster cluster = server.host().cluster();
        if (server.coordinators() == null && cluster.steward() == cluster.self()) {
            return Future.failedFuture(Errors.COORDINATOR_LOAD_IN_PROGRESS.exception());
        }
        return server.coordinators() == null
                ? Future.succeededFuture(List.of())
                : coordinate(request.andThen(Future::succeededFuture));
    }

    Map<Integer, Advertised> brokers() {
        return server.brokers(address);
    }

    int self() {
        return server.host().cluster().self();
    }
}
