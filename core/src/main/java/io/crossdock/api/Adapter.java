package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/**
 * One protocol family, found by {@link ServiceLoader}. Each broker makes its own instance, and a node that lost touch with
 * its cluster stops that and starts a new one.
 */
public interface Adapter {
    /** Names the protocol in sessions, and the adapter's stored state. */
    String name();

    default List<Setting<?>> settings() {
        return List.of();
    }

    /** Throws the refusal that {@link #start} would get from the settings. It runs where no broker does. */
    default void check(Settings settings) {}

    /** What it adds to the configuration file, and to exports and imports. */
    default List<Section> sections() {
        return List.of();
    }

    /** What administrators can define by name, through the REST API and in the configuration file. */
    default List<ResourceKind> resourceKinds() {
        return List.of();
    }

    /** How bridges reach other brokers by its protocol. */
    default List<Connector> connectors() {
        return List.of();
    }

    /** The formats of the messages that it publishes with their original bytes. */
    default List<MessageFormat> formats() {
        return List.of();
    }

    /** Runs before the adapter's formats are used, also on the instance that only gives them to storage. */
    default void limitFormats(Limits limits) {}

    /** Runs on a loop, after storage has recovered. No client connects before the future completes. */
    Future<Void> start(AdapterHost host);

    /**
     * Runs on the loop of {@link #start} for each namespace, {@code default} included: after that method for those that
     * exist, and later for each new one. No client enters the namespace on this node before the future completes.
     */
    default Future<Void> prepare(AdapterHost namespace) {
        return Future.succeededFuture();
    }

    /** Makes the adapter's service for one shard of one namespace, if it has one. Making it must have no effect. */
    default Optional<ShardService> newService(AdapterHost namespace, int shard) {
        return Optional.empty();
    }

    /**
     * Runs on one node of a cluster, on the loop of {@link #start}, and there again whenever another node has gone. That
     * node stays in charge until it stops serving, so what this starts need not stop before {@link #stop}. On a single
     * node no client connects before the future completes. Work that can be split by name belongs in {@link #newService}.
     */
    default Future<Void> takeCharge() {
        return Future.succeededFuture();
    }

    /** Runs on a loop, after the connections were told to close and before storage stops. */
    default Future<Void> stop() {
        return Future.succeededFuture();
    }
}
