package io.crossdock.core.broker.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.NamespaceChange;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a session's rights to namespaces and shares, whichever namespace it is in itself. To anyone who has no role in a
 * namespace, it is as if that did not exist.
 *
 * @param definitions those of {@code default}, which outlast a session's own namespace
 */
public record SessionNamespaces(Definitions definitions, Served served, Routing routing, ClientSession session)
        implements Namespaces {
    /** Marks a namespace that the configuration file has declared. No quota can have this key. */
    static final String FROM_FILE = "$file";

    /** The namespaces as this node serves them. */
    public interface Served {
        /** Null once it is deleted. */
        @Nullable
        Status status(Catalog namespace);

        /** Completes, on the calling loop, once clients can enter it on this node. */
        Future<Void> prepared(Loop from, Catalog namespace);

        /** How many resident queues it has, which only the shards know. */
        Future<Long> residents(Loop from, Catalog namespace);

        /** Rolls back the prepared branches of namespaces that have been deleted. */
        Future<Void> rollBackOrphans(Loop from);
    }

    private BrokerCatalog broker() {
        return definitions.catalog().broker();
    }

    private Rights rightsIn(Catalog namespace) {
        return session.host()
                .permissions()
                .in(namespace)
                .of(session.actor(), session.client().id());
    }

    private Stream<Catalog> where(Predicate<Rights> test) {
        return broker().namespaces().stream()
                .filter(namespace -> session.rights().isBrokerMonitor() || test.test(rightsIn(namespace)));
    }

    private Catalog require(String name, Predicate<Rights> test, String role) {
        Catalog namespace = broker().namespace(name);
        if (namespace == null || !test.test(rightsIn(namespace))) {
            throw namespace == null && session.rights().isBrokerMonitor()
                    ? Refusal.notFound("there is no namespace " + Text.quote(name))
                    : session.rights().forbidden("do this without the role " + role + " in " + Text.quote(name));
        }
        return namespace;
    }

    @Override
    public boolean administersBroker() {
        return session.rights().isBrokerAdmin();
    }

    @Override
    public List<String> own() {
        return where(Rights::isKnown).map(Catalog::name).toList();
    }

    @Override
    public Future<Session> enter(String name) {
        return Calls.attempt(() -> {
            Catalog namespace = broker().namespace(name);
            if (namespace == null && session.rights().isBrokerMonitor()) {
                throw Refusal.notFound("there is no namespace " + Text.quote(name));
            } else if (namespace == null || !rightsIn(namespace).isKnown()) {
                throw session.rights().forbidden("enter a namespace called " + Text.quote(name));
            }
            return session.openIn(namespace).map(other -> other);
        });
    }

    @Override
    public Settings settings() {
        return session.host().catalog().settings();
    }

    @Override
    public List<Status> list() {
        return where(Rights::isMonitor)
                .flatMap(namespace -> Stream.ofNullable(served.status(namespace)))
                .toList();
    }

    @Override
    public Status describe(String name) {
        Status status = served.status(require(name, Rights::isMonitor, "admin or monitor"));
        if (status == null) {
            throw Refusal.notFound("there is no namespace " + Text.quote(name));
        }
        return status;
    }

    @Override
    public Future<Boolean> define(String name, Settings quotas) {
        return Calls.attempt(() -> {
            session.rights().checkBrokerAdmin();
            Settings checked = NamespaceSettings.parse(name, quotas.values());
            boolean isNew = broker().namespace(name) == null;
            return change("namespace-defined", name + " " + checked.values(), () -> definition(name, checked))
                    .compose(changed -> served.prepared(session.loop(), require(name, Rights::isAdmin, "admin")))
                    .map(isNew);
        });
    }

    private Optional<NamespaceChange> definition(String name, Settings quotas) {
        Catalog old = broker().namespace(name);
        Map<String, String> values =
                new HashMap<>(old == null ? Map.of() : old.settings().values());
        values.keySet().removeIf(key -> !key.startsWith("$"));
        values.putAll(quotas.values());
        if (session.client().protocol().equals(Section.FILE_PROTOCOL)) {
            values.put(FROM_FILE, "true");
        }
        Settings next = new Settings(values);
        return old != null && old.settings().equals(next)
                ? Optional.empty()
                : Optional.of(new NamespaceChange.Defined(DefinitionChange.NEW_ID, name, next));
    }

    @Override
    public Future<Void> delete(String name, boolean force) {
        return Calls.attempt(() -> {
            session.rights().checkBrokerAdmin();
            return served.residents(session.loop(), require(name, Rights::isAdmin, "admin"))
                    .compose(residents -> change("namespace-deleted", name, () -> {
                        checkDeletable(require(name, Rights::isAdmin, "admin"), residents, force);
                        return Optional.of(new NamespaceChange.Deleted(name));
                    }))
                    .compose(deleted -> served.rollBackOrphans(session.loop()).otherwiseEmpty());
        });
    }

    private void checkDeletable(Catalog namespace, long residents, boolean force) {
        if (namespace.isDefault()) {
            throw Refusal.invalid("the namespace default cannot be deleted");
        }
        Optional<String> setting = session.host().permissions().settingThatNames(namespace.name());
        if (setting.isPresent()) {
            throw Refusal.conflict(setting.get() + " names this namespace; change that setting first");
        }
        long users = broker().accounts().users().stream()
                .filter(user -> user.spec().home().equals(namespace.name()))
                .count();
        if (users > 0
                && users == broker().accounts().users().size()
                && !session.host().permissions().hasOutsideAdmin()) {
            throw Refusal.conflict("that would delete every user, and so turn logins off");
        }
        Status status = describe(namespace.name());
        int clients = status.connections() - (session.host().catalog() == namespace ? 1 : 0);
        long queues = status.queues() + residents;
        boolean inUse = queues + status.logs() + users + clients + status.diskBytes() > 0
                || namespace.shares().any()
                || !namespace.resources().isEmpty()
                || !namespace.roles().all().isEmpty();
        if (inUse && !force) {
            throw Refusal.conflict("it is in use, with " + queues + " queues, " + status.logs() + " logs, "
                    + users + " users and " + clients
                    + " clients on this node; add ?force=true to delete all that it holds");
        }
    }

    @Override
    public List<ShareSpec> shares() {
        Set<Catalog> monitored = where(Rights::isMonitor).collect(Collectors.toSet());
        return broker().shares().values().stream()
                .filter(share -> monitored.contains(share.from) || monitored.contains(share.to))
                .map(share -> share.spec)
                .toList();
    }

    @Override
    public boolean hasBorrowed(Address address) {
        return session.host().catalog().loan(address) != null;
    }

    @Override
    public Future<Boolean> share(ShareSpec spec) {
        return Calls.attempt(() -> {
            spec.check();
            boolean isNew = !broker().shares().containsKey(spec.name());
            return change("share-defined", spec.name() + " " + spec.fields(), () -> sharing(spec))
                    .map(isNew);
        });
    }

    private Optional<NamespaceChange> sharing(ShareSpec spec) {
        Catalog from = require(spec.from(), Rights::isAdmin, "admin");
        Catalog to = require(spec.to(), Rights::isAdmin, "admin");
        Share old = broker().shares().get(spec.name());
        if (old != null && !mayEnd(old)) {
            throw Refusal.conflict(
                    "the share name " + Text.quote(spec.name()) + " is taken; all namespaces share them");
        }
        if (spec.isOfTopics()) {
            session.limits().filter(spec.topics().source());
            session.limits().filter(spec.topics().target());
        } else {
            checkLoan(from, Address.parse(spec.address()), to, Address.parse(spec.as()), old);
        }
        return old != null && old.spec.equals(spec) ? Optional.empty() : Optional.of(new NamespaceChange.Shared(spec));
    }

    private void checkLoan(Catalog from, Address lent, Catalog to, Address alias, @Nullable Share replaced) {
        session.limits().address(lent);
        session.limits().address(alias);
        QueueDefinition queue = lent instanceof Address.Queue ? from.queue(lent.name()) : null;
        if (from.loan(lent) != null || (queue != null && queue.spec().kind() != QueueSpec.Kind.ORDINARY)) {
            throw Refusal.invalid("address: only a namespace's own logs and ordinary queues can be lent");
        }
        Share taken = to.loan(alias);
        if (taken == null ? to.exists(alias) : taken != replaced) {
            throw Refusal.conflict(
                    "as: " + Text.quote(alias.toString()) + " exists in " + Text.quote(to.name()) + " already");
        }
    }

    private boolean mayEnd(Share share) {
        return rightsIn(share.from).isAdmin() || rightsIn(share.to).isAdmin();
    }

    @Override
    public Future<Void> unshare(String name) {
        return change("share-deleted", name, () -> {
            Share share = broker().shares().get(name);
            if (share == null
                    || !(rightsIn(share.from).isMonitor() || rightsIn(share.to).isMonitor())) {
                throw Refusal.notFound("there is no share " + Text.quote(name));
            } else if (!mayEnd(share)) {
                throw session.rights().forbidden("do this without the role admin");
            }
            return Optional.of(new NamespaceChange.Unshared(name));
        });
    }

    private Future<Void> change(String event, String detail, Supplier<Optional<NamespaceChange>> decide) {
        return definitions.changeBroker(session.loop(), decide::get).compose(changed -> {
            if (changed) {
                session.audit(event, detail);
            }
            return routing.catchUp(session.loop());
        });
    }
}
