package io.crossdock.core.broker.bridge;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.admin.Resources;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes and removes what a bridge needs on this broker: its queue or log, and what holds an outbound one's backlog. */
record BridgeBacklog(Session system, BridgeSpec spec) {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeBacklog.class);

    Future<?> prepare() {
        boolean outbound = !spec.target().inbound();
        if (spec.isTopic()) {
            return outbound ? subscribe() : unsubscribe();
        }
        String name = Address.parse(spec.local()).name();
        Future<?> made;
        if (spec.isQueue()) {
            made = system.queues().find(name) != null
                    ? Futures.done()
                    : system.queues().declare(QueueSpec.named(name));
        } else {
            made = system.logs()
                    .declare(LogSpec.named(name))
                    .compose(declared -> outbound ? declareGroup(name) : Futures.done());
        }
        return made.compose(ready -> unsubscribe());
    }

    /** A log that was promoted stays writable, since the configuration file may still declare its bridge. */
    Future<?> prepareMirror() {
        String name = Address.parse(spec.local()).name();
        LogSpec old = system.logs().find(name);
        if (old == null) {
            return system.logs().declare(LogSpec.named(name).with(LogSettings.MIRROR, LogSettings.Mirror.ON));
        } else if (old.settings().get(LogSettings.MIRROR) != LogSettings.Mirror.OFF) {
            return checkOnlyMirror();
        }
        return system.logs().describe(name).compose(log -> {
            if (log.partitions().stream().anyMatch(partition -> partition.endOffset() > 0)) {
                throw Refusal.conflict(
                        "local: a mirror needs a new or empty log, but " + spec.local() + " has been written to");
            }
            // The broker becomes its owner, whose rights a subscription must not gain.
            return system.logs()
                    .define(old.with(LogSettings.MIRROR, LogSettings.Mirror.ON).withSubscriptions(List.of()));
        });
    }

    private Future<?> checkOnlyMirror() {
        return AdminSession.of(system).resources().list(Bridges.KIND).map(bridges -> {
            for (Resources.Resource other : bridges) {
                Settings settings = new Settings(other.settings());
                if (!other.name().equals(spec.name())
                        && settings.get(BridgeSpec.MIRROR)
                        && settings.get(BridgeSpec.LOCAL).equals(spec.local())) {
                    throw Refusal.conflict(
                            "local: the bridge " + other.name() + " mirrors into " + spec.local() + " already");
                }
            }
            return null;
        });
    }

    /** Settings that an operator has given the queue are kept. */
    private Future<?> subscribe() {
        QueueSpec old = system.queues().find(spec.backlogQueue());
        QueueSpec wanted = QueueSpec.named(spec.backlogQueue())
                .withKind(QueueSpec.Kind.SUBSCRIPTION)
                .withScope(QueueSpec.Scope.DURABLE)
                .with(QueueSettings.MAX_PRIORITY, 0)
                .with(QueueSettings.EXPIRES_AFTER, Duration.ZERO)
                .withSubscriptions(List.of(Subscription.of(spec.filter(), spec.selector())));
        QueueSpec next =
                old == null ? wanted : wanted.withSettings(old.settings().over(wanted.settings()));
        return system.queues().define(next);
    }

    /** A group keeps the selector that it was made with, and would go on skipping what that does not match. */
    private Future<Void> declareGroup(String log) {
        LogQuery query = new LogQuery(
                log, LogStart.EARLIEST, -1, null, spec.selector(), new LogQuery.Group(spec.group(), false));
        Future<Boolean> selected = AdminSession.of(system)
                .resources()
                .describe(Bridges.KIND, spec.name())
                .map(old -> spec.local().equals(old.settings().get(BridgeSpec.LOCAL.key()))
                        && !"".equals(old.settings().get(BridgeSpec.SELECTOR.key())));
        Future<Boolean> hadSelector = Futures.unless(Reason.NOT_FOUND, selected, () -> Future.succeededFuture(false));
        return hadSelector.compose(had -> had && spec.selector() == null
                ? Future.failedFuture(Refusal.conflict(
                        "selector: a bridge from a log keeps its selector; delete the bridge to change that"))
                : AdminSession.of(system).groups().declare(query).mapEmpty());
    }

    /** Stops filling the queue of a bridge that reads no topic any more. What it holds stays. */
    private Future<Void> unsubscribe() {
        QueueSpec queue = system.queues().find(spec.backlogQueue());
        if (queue == null || queue.subscriptions().isEmpty()) {
            return Futures.done();
        }
        return system.queues()
                .define(queue.withSubscriptions(List.of()))
                .compose(changed -> system.queues().describe(queue.name()))
                .map(status -> {
                    if (status.messages() > 0) {
                        LOG.warn(
                                "The bridge {} no longer reads its topics. Its {} unsent messages stay in the queue {} until you move or delete them.",
                                spec.name(),
                                status.messages(),
                                Text.quote(queue.name()));
                    }
                    return null;
                });
    }

    /** Keeps whatever has not been sent. */
    Future<?> retire() {
        List<Future<?>> steps = new ArrayList<>();
        if (system.queues().find(spec.backlogQueue()) != null) {
            steps.add(unsubscribe()
                    .compose(done -> system.queues().describe(spec.backlogQueue()))
                    .compose(status -> status.messages() > 0
                            ? Futures.done()
                            : system.queues().delete(spec.backlogQueue())));
        }
        logsWithGroup()
                .forEach(log -> LOG.warn(
                        "The bridge {} has left the file. Its place in the log {} stays as the group {}, but retention no longer waits for it.",
                        spec.name(),
                        log,
                        spec.group()));
        return Future.join(steps);
    }

    /** Deletes by name, since an earlier definition of the bridge may have had another source. */
    Future<?> delete() {
        List<Future<?>> removals = new ArrayList<>();
        if (system.queues().find(spec.backlogQueue()) != null) {
            removals.add(system.queues().describe(spec.backlogQueue()).compose(status -> {
                if (status.messages() > 0) {
                    LOG.warn("The bridge {} was deleted with {} unsent messages", spec.name(), status.messages());
                }
                return system.queues().delete(spec.backlogQueue());
            }));
        }
        logsWithGroup()
                .forEach(log -> removals.add(AdminSession.of(system).groups().delete(log, spec.group())));
        return Future.join(removals);
    }

    private List<String> logsWithGroup() {
        return system.logs().list().stream()
                .map(LogSpec::name)
                .filter(log -> system.queues().find(LogGroups.queueName(log, spec.group())) != null)
                .toList();
    }
}
