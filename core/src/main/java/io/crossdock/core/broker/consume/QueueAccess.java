package io.crossdock.core.broker.consume;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.GroupName;
import io.crossdock.core.engine.catalog.QueueDefinition;
import java.util.List;

/** Decides what a session may do with a queue that exists, which depends on the queue's kind and owner. */
public record QueueAccess(ClientSession session, Permissions permissions, SharedReaders sharedReaders) {
    public void authorize(QueueDefinition queue, Action action) {
        switch (queue.spec().kind()) {
            case ORDINARY -> session.rights().check(action, new Address.Queue(queue.name()));
            case TEMPORARY -> {
                session.temporaryQueues().checkOwned(queue.name());
                if (action == Action.RECEIVE && session.access().goesByName(queue.spec())) {
                    session.rights().check(action, new Address.Queue(queue.name()));
                }
            }
            case SUBSCRIPTION -> {
                boolean shared = Access.isShared(queue);
                if (!shared && !session.owns(queue.owner().user())) {
                    session.rights().check(action, new Address.Queue(queue.name()));
                }
                if (action == Action.RECEIVE || (shared && !session.rights().isAdmin())) {
                    checkSource(queue);
                }
                if (shared && action == Action.MANAGE) {
                    checkMayChangeShared(queue);
                } else if (shared) {
                    sharedReaders.admit(session, queue);
                }
            }
        }
    }

    /** Whether the right to its name is enough to browse it, whoever owns it. */
    public static boolean isBrowsedByName(QueueDefinition queue) {
        return queue.spec().kind() != QueueSpec.Kind.SUBSCRIPTION && queue.scope() != QueueSpec.Scope.REPLY;
    }

    public void authorizePurge(QueueDefinition queue) {
        if (queue.spec().kind() != QueueSpec.Kind.ORDINARY) {
            authorize(queue, Action.MANAGE);
        }
        if (session.access().goesByName(queue.spec())) {
            session.rights().checkPurge(new Address.Queue(queue.name()));
        }
    }

    /** Anyone who may read a shared subscription's source may join it, but not everyone may purge or delete it. */
    private void checkMayChangeShared(QueueDefinition queue) {
        GroupName group = GroupName.of(queue);
        if (session.owns(queue.owner().user()) || session.rights().isAdmin()) {
            return;
        }
        if (group != null) {
            session.checkUse(Grant.Kind.GROUP, group.group());
        } else {
            session.rights().check(Action.MANAGE, new Address.Queue(queue.name()));
        }
    }

    /** Reading a subscription's queue needs the right to the topics or the log that fill it. */
    private void checkSource(QueueDefinition queue) {
        if (queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION) {
            queue.spec().subscriptions().forEach(subscription -> checkSource(queue, subscription.filter()));
            GroupName group = GroupName.of(queue);
            if (group != null) {
                session.rights().check(Action.RECEIVE, new Address.Log(group.log()));
                session.access().checkNotABridges(group.group());
            }
        }
    }

    /**
     * The owner may drain the queue after losing the right to a filter, since the router then lets in nothing more by
     * it.
     */
    private void checkSource(QueueDefinition queue, TopicFilter filter) {
        checkShareable(queue.scope(), filter);
        if (permissions.anyRoleDenies() && session.rights().isDeniedMoreThan(permissions.of(queue.owner()), filter)) {
            throw session.rights().forbidden("receive all that " + Text.quote(queue.name()) + " takes");
        }
        if (session.rights().isAdmin()
                || !queue.owner().user().equals(session.actor())
                || !queue.owner().clientId().equals(session.client().id())) {
            session.subscriptionChecks().filter(filter);
        }
    }

    /** One queue feeds all members, so it could neither keep a topic from one of them nor drop it for the others. */
    void checkShareable(QueueSpec.Scope scope, TopicFilter filter) {
        if (Access.isShared(scope) && session.widerFilters) {
            session.rights().checkSubscribe(filter, false);
        }
        if (Access.isShared(scope) && session.rights().isDeniedPartOf(filter)) {
            throw session.rights()
                    .forbidden("share a subscription to " + Text.quote("topic://" + filter)
                            + ", part of which a role denies it");
        }
    }

    void checkForwards(QueueDefinition queue) {
        if (!session.rights().isAdmin() && !queue.owner().user().equals(session.actor())) {
            throw session.rights()
                    .forbidden("change the dead-letter exchange of another user's queue; define the queue anew");
        }
    }

    boolean sees(QueueDefinition queue) {
        GroupName group = GroupName.of(queue);
        return session.rights().sees(group != null ? new Address.Log(group.log()) : new Address.Queue(queue.name()))
                || Access.isGenerated(queue.spec())
                || (queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION
                        && (session.owns(queue.owner().user()) || (group == null && mayJoin(queue))));
    }

    private boolean mayJoin(QueueDefinition queue) {
        Rights rights = session.rights();
        return Access.isShared(queue)
                && queue.spec().subscriptions().stream().allMatch(each -> rights.covers(each.filter()));
    }

    /** Whether the router would withhold from the queue what this session may have, or let in what it is denied. */
    boolean needsNewOwner(QueueDefinition queue, List<Subscription> wanted) {
        if (!permissions.loginsRequired()
                || (queue.owner().user().equals(session.actor())
                        && queue.owner().clientId().equals(session.client().id()))) {
            return false;
        }
        Rights owner = permissions.of(queue.owner());
        boolean mayAdopt = queue.spec().kind() == QueueSpec.Kind.ORDINARY
                || Access.isShared(queue)
                || session.owns(queue.owner().user());
        return mayAdopt
                && wanted.stream()
                        .map(Subscription::filter)
                        .anyMatch(filter -> !owner.covers(filter)
                                || session.rights().isDeniedMoreThan(owner, filter)
                                || (Access.isShared(queue) && owner.isDeniedPartOf(filter)));
    }
}
