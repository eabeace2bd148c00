package io.crossdock.core.broker.server;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Exchanges;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Logs;
import io.crossdock.api.Message;
import io.crossdock.api.Queues;
import io.crossdock.api.StateStore;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.Abilities;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.Policies;
import io.crossdock.api.admin.ShardAdmin;
import io.crossdock.api.admin.StandbyStatus;
import io.crossdock.api.admin.Users;
import io.crossdock.api.log.Mirrors;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.broker.admin.SessionAbilities;
import io.crossdock.core.broker.admin.SessionExchanges;
import io.crossdock.core.broker.admin.SessionMirrors;
import io.crossdock.core.broker.admin.SessionNamespaces;
import io.crossdock.core.broker.admin.SessionPolicies;
import io.crossdock.core.broker.admin.SessionResources;
import io.crossdock.core.broker.admin.SessionShards;
import io.crossdock.core.broker.admin.SessionUsers;
import io.crossdock.core.broker.admin.Versions;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.consume.LiveSubscriptions;
import io.crossdock.core.broker.consume.QueueAccess;
import io.crossdock.core.broker.consume.SessionQueues;
import io.crossdock.core.broker.diagnostics.SessionInsight;
import io.crossdock.core.broker.log.SessionGroups;
import io.crossdock.core.broker.log.SessionLogs;
import io.crossdock.core.broker.log.SessionPartitions;
import io.crossdock.core.broker.publish.Publisher;
import io.crossdock.core.broker.publish.SessionRouter;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.SessionState;
import io.crossdock.core.broker.storage.SiteTerm;
import io.crossdock.core.broker.transaction.SessionTransactions;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a session its parts. Each is made on first use, since most sessions idle. */
final class WiredSession extends ClientSession implements AdminSession, Partitions.Source, Mirrors.Source {
    final ServedNamespace in;
    private @Nullable Runnable condition;
    private @Nullable Publisher publisher;
    private @Nullable SessionTransactions transactions;

    WiredSession(ServedNamespace in, TurnLoop loop, String principal, Client client) {
        super(in.sessionHost, loop, principal, client);
        this.in = in;
    }

    private Publisher publisher() {
        if (publisher == null) {
            SessionRouter own =
                    new SessionRouter(this, in.catalog, in.sendChecks, in.gateway, in.schemas, in.routing, in.watch);
            publisher = new Publisher(this, own, in.preconditions, in.routing, in.shards);
        }
        return publisher;
    }

    private SessionTransactions transactions() {
        if (transactions == null) {
            transactions = new SessionTransactions(in.shards, in.routing, publisher(), this);
        }
        return transactions;
    }

    private Definitions definitions(ServedNamespace namespace) {
        return condition == null ? namespace.definitions : namespace.definitions.onlyIf(condition);
    }

    private QueueAccess queueAccess() {
        return new QueueAccess(this, in.permissions, in.sharedReaders);
    }

    @Override
    public ClientSession openAs(String principal, Client client) {
        return in.open((TurnLoop) loop(), principal, client);
    }

    @Override
    protected void rightsRevoked() {
        if (publisher != null) {
            publisher.router().forgetChecks();
        }
    }

    @Override
    protected void closing() {
        if (publisher != null) {
            publisher.sessionClosed();
        }
    }

    @Override
    public void publish(Message message, Confirmation confirmation) {
        publisher().publish(message, confirmation);
    }

    @Override
    public void checkPublish(Address address) {
        in.sendChecks.check(this, address);
    }

    @Override
    public boolean isCongested() {
        return publisher != null && publisher.isCongested();
    }

    @Override
    public boolean isBlocked() {
        return publisher != null && publisher.isBlocked();
    }

    @Override
    public void refuseWhenBlocked() {
        publisher().refuseWhenBlocked();
    }

    @Override
    public LiveSubscriber live(LiveSubscriber.Sink sink) {
        return keep(new LiveSubscriptions(in.routing, in.retained, this, sink));
    }

    @Override
    public Queues queues() {
        return new SessionQueues(
                definitions(in),
                in.shards,
                in.destinations,
                in.retained,
                in.schemas,
                in.jobs,
                in.node.links,
                queueAccess(),
                this);
    }

    @Override
    public Logs logs() {
        return new SessionLogs(
                definitions(in),
                in.logReads,
                in.destinations,
                groups(),
                in.node.storage.remote().exists(),
                this);
    }

    @Override
    public Partitions partitions() {
        return new SessionPartitions(
                in.catalog, in.shards, in.destinations, in.batchChecks, in.node.links, in.watch, this, publisher());
    }

    @Override
    public Exchanges exchanges() {
        return new SessionExchanges(definitions(in), this, publisher().router());
    }

    @Override
    public StateStore state() {
        return new SessionState(in.shards, loop(), client());
    }

    @Override
    public Transaction begin() {
        return transactions().begin();
    }

    @Override
    public Future<List<String>> preparedBranches() {
        return transactions().preparedBranches();
    }

    @Override
    public Future<Void> resolve(String branch, boolean commit) {
        Future<Void> resolved = transactions().resolve(branch, commit);
        return commit ? resolved : audited("transaction-rolled-back", branch, resolved);
    }

    @Override
    public Users users() {
        return new SessionUsers(definitions(in), in.permissions, in.routing, this);
    }

    @Override
    public SessionGroups groups() {
        return new SessionGroups(in.catalog, in.shards, in.links, queueAccess(), this);
    }

    @Override
    public Mirrors mirrors() {
        return new SessionMirrors(resources());
    }

    @Override
    public SessionResources resources() {
        return new SessionResources(definitions(in), in.jobs, in.node.background, this);
    }

    @Override
    public Insight insight() {
        return new SessionInsight(in.inspected, in.all.part(other -> other.inspected), in.retained, this);
    }

    @Override
    public Policies policies() {
        return new SessionPolicies(definitions(in), in.routing, this);
    }

    @Override
    public ShardAdmin shards() {
        return new SessionShards(
                definitions(in),
                () -> in.links.facts().values().stream()
                        .flatMap(facts -> Stream.ofNullable(facts.get(NodeLinks.MOVE_FACT))),
                this);
    }

    @Override
    public Namespaces namespaces() {
        return new SessionNamespaces(definitions(in.all.defaultNamespace), in.all, in.routing, this);
    }

    @Override
    public Future<ClientSession> openIn(Catalog namespace) {
        return Calls.attempt(() -> {
            ServedNamespace other = in.all.require(namespace.id());
            return other.whenPrepared(loop()).map(prepared -> other.open((TurnLoop) loop(), actor(), client()));
        });
    }

    @Override
    public Future<Nodes.Status> clusterStatus() {
        return Calls.attempt(() -> {
            rights().checkBrokerMonitor();
            return in.node.links.nodes().status(loop());
        });
    }

    @Override
    public Future<Void> setDesiredState(int id, Nodes.DesiredState state) {
        return Calls.attempt(() -> {
            rights().checkBrokerAdmin();
            return audited(
                    "node-changed",
                    id + " is to be " + state,
                    in.node.links.nodes().setDesiredState(loop(), id, state));
        });
    }

    @Override
    public Abilities abilities() {
        return new SessionAbilities(in.catalog, in.shards, queueAccess(), groups(), this);
    }

    @Override
    public @Nullable String versionOf(String kind, String name) {
        return new Versions(in.catalog, in.node.resourceKinds).of(kind, name);
    }

    @Override
    public void changeOnlyIf(Runnable check) {
        condition = check;
    }

    @Override
    public StandbyStatus standby() {
        rights().checkBrokerMonitor();
        SiteTerm term = SiteTerm.of(in.node.catalog);
        boolean enabled =
                !in.node.options.settings().get(StandbySettings.CERTIFICATES).isEmpty();
        return new StandbyStatus(enabled, term.term(), term.forced(), StandbyContacts.latest(in.links));
    }
}
