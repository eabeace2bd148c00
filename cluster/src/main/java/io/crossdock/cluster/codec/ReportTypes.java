package io.crossdock.cluster.codec;

import io.crossdock.api.LogStatus;
import io.crossdock.api.Moved;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Disconnect;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Explanation.NearMiss;
import io.crossdock.api.admin.Flow;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.History;
import io.crossdock.api.admin.MemoryUse;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.Overview.Depth;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.QueueReport;
import io.crossdock.api.admin.QueueReport.HeldKey;
import io.crossdock.api.admin.QueueReport.Unsettled;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.api.admin.Unmatched;
import io.crossdock.core.broker.diagnostics.NodeQuery.Close;
import io.crossdock.core.broker.diagnostics.NodeQuery.Connections;
import io.crossdock.core.broker.diagnostics.NodeQuery.Consumers;
import io.crossdock.core.broker.diagnostics.NodeQuery.DrainTrace;
import io.crossdock.core.broker.diagnostics.NodeQuery.Past;
import io.crossdock.core.broker.diagnostics.NodeQuery.RecentDisconnects;
import io.crossdock.core.broker.diagnostics.NodeQuery.RecentFlows;
import io.crossdock.core.broker.diagnostics.NodeQuery.RecentUnmatched;
import io.crossdock.core.broker.diagnostics.NodeQuery.StartTrace;
import io.crossdock.core.broker.diagnostics.NodeQuery.StopTrace;
import io.crossdock.core.broker.diagnostics.NodeQuery.Subscribers;
import io.crossdock.core.broker.diagnostics.NodeQuery.Totals;
import io.crossdock.core.broker.log.Duty.DeclareGroup;
import io.crossdock.core.broker.log.Duty.ListGroups;
import io.crossdock.core.broker.log.Duty.MoveGroup;
import io.crossdock.core.engine.queue.Inspection;
import io.crossdock.core.engine.retained.RetainedNames;
import io.crossdock.core.engine.shard.StoreCommand.ListRetained;

/** Operators' questions and the reports that answer them, with the ids 500 to 799. */
public final class ReportTypes {
    private ReportTypes() {}

    public static void addTo(Types types) {
        questions(types);
        queuesAndLogs(types);
        clients(types);
        routes(types);
        console(types);
    }

    private static void console(Types types) {
        types.add(
                680,
                Past.class,
                in -> new Past(in.get(), in.get(), in.get(), in.get()),
                Past::queue,
                Past::stepMillis,
                Past::lastStep,
                Past::count);
        types.add(
                681,
                History.class,
                in -> new History(in.get(), in.get(), in.get(), in.get()),
                History::stepMillis,
                History::lastAtMillis,
                History::completeAtMillis,
                History::series);
        types.add(
                682,
                History.Series.class,
                in -> new History.Series(in.get(), in.get(), in.get()),
                History.Series::figure,
                History.Series::protocol,
                History.Series::values);
        types.addEnum(683, History.Figure.class, History.Figure::valueOf);
        types.add(684, Moved.class, in -> new Moved(in.get(), in.get()), Moved::count, Moved::refusal);
        types.add(
                685,
                ListRetained.class,
                in -> new ListRetained(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                ListRetained::namespace,
                ListRetained::prefix,
                ListRetained::from,
                ListRetained::part,
                ListRetained::oneForEachBranch,
                ListRetained::limit);
        types.add(
                686,
                RetainedNames.class,
                in -> new RetainedNames(in.get(), in.get(), in.get()),
                RetainedNames::topics,
                RetainedNames::sizes,
                RetainedNames::resume);
    }

    private static void questions(Types types) {
        types.add(500, Close.class, in -> new Close(in.get(), in.get()), Close::connection, Close::reason);
        types.add(
                501,
                Connections.class,
                in -> new Connections(in.get(), in.get(), in.get()),
                Connections::match,
                Connections::limit,
                Connections::order);
        types.add(502, Consumers.class, in -> new Consumers(in.get()), Consumers::ids);
        types.add(503, DrainTrace.class, in -> new DrainTrace(in.get()), DrainTrace::id);
        types.add(504, RecentDisconnects.class, in -> new RecentDisconnects());
        types.add(505, RecentFlows.class, in -> new RecentFlows());
        types.add(506, RecentUnmatched.class, in -> new RecentUnmatched());
        types.add(
                507,
                StartTrace.class,
                in -> new StartTrace(in.get(), in.get(), in.get()),
                StartTrace::id,
                StartTrace::filter,
                StartTrace::selector);
        types.add(508, StopTrace.class, in -> new StopTrace(in.get()), StopTrace::id);
        types.add(509, Subscribers.class, in -> new Subscribers(in.get()), Subscribers::message);
        types.add(510, Totals.class, in -> new Totals());
        types.add(
                511,
                DeclareGroup.class,
                in -> new DeclareGroup(in.get(), in.get(), in.get()),
                DeclareGroup::owner,
                DeclareGroup::query,
                DeclareGroup::starts);
        types.add(512, ListGroups.class, in -> new ListGroups(in.get()), ListGroups::log);
        types.add(
                513,
                MoveGroup.class,
                in -> new MoveGroup(in.get(), in.get(), in.get(), in.get()),
                MoveGroup::log,
                MoveGroup::group,
                MoveGroup::nextOffsets,
                MoveGroup::shared);
    }

    private static void queuesAndLogs(Types types) {
        types.add(
                550,
                QueueStatus.class,
                in -> new QueueStatus(
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.get(),
                        in.getOr(0L),
                        in.getOr(0L),
                        in.getOr(0.0),
                        in.getOr(0.0)),
                QueueStatus::spec,
                QueueStatus::effective,
                QueueStatus::ready,
                QueueStatus::inFlight,
                QueueStatus::delayed,
                QueueStatus::sizeBytes,
                QueueStatus::oldestAgeMillis,
                QueueStatus::consumers,
                QueueStatus::expired,
                QueueStatus::dropped,
                QueueStatus::deadLettered,
                QueueStatus::arrived,
                QueueStatus::delivered,
                QueueStatus::arrivalRate,
                QueueStatus::deliveryRate);
        types.add(551, HeldKey.class, in -> new HeldKey(in.get(), in.get()), HeldKey::key, HeldKey::waiting);
        types.add(
                552,
                QueueReport.Reader.class,
                in -> new QueueReport.Reader(
                        in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                QueueReport.Reader::client,
                QueueReport.Reader::state,
                QueueReport.Reader::credit,
                QueueReport.Reader::selector,
                QueueReport.Reader::priority,
                QueueReport.Reader::unsettled,
                QueueReport.Reader::oldestUnsettled,
                QueueReport.Reader::heldKeys);
        types.addEnum(553, QueueReport.State.class, QueueReport.State::valueOf);
        types.add(
                554,
                Unsettled.class,
                in -> new Unsettled(in.get(), in.get(), in.get(), in.get()),
                Unsettled::id,
                Unsettled::ageMillis,
                Unsettled::failures,
                Unsettled::inTransaction);
        types.add(
                555,
                Inspection.class,
                in -> new Inspection(in.get(), in.get(), in.get(), in.get(), in.get()),
                Inspection::status,
                Inspection::consumers,
                Inspection::omittedConsumers,
                Inspection::parked,
                Inspection::deadLettersFail);
        types.add(
                556,
                QueuedMessage.class,
                in -> new QueuedMessage(in.get(), in.get(), in.get(), in.get(), in.get()),
                QueuedMessage::id,
                QueuedMessage::failures,
                QueuedMessage::inFlight,
                QueuedMessage::message,
                QueuedMessage::queueId);
        types.add(
                557, LogStatus.class, in -> new LogStatus(in.get(), in.get()), LogStatus::spec, LogStatus::partitions);
        types.add(
                558,
                LogStatus.Partition.class,
                in -> new LogStatus.Partition(in.get(), in.get(), in.get(), in.get(), in.getOr(0L)),
                LogStatus.Partition::index,
                LogStatus.Partition::startOffset,
                LogStatus.Partition::endOffset,
                LogStatus.Partition::sizeBytes,
                LogStatus.Partition::localBytes);
        types.add(
                572,
                ObjectStoreAdmin.Shard.class,
                in -> new ObjectStoreAdmin.Shard(in.get(), in.get(), in.get(), in.get(), in.get()),
                ObjectStoreAdmin.Shard::name,
                ObjectStoreAdmin.Shard::objects,
                ObjectStoreAdmin.Shard::storedBytes,
                ObjectStoreAdmin.Shard::waitingBytes,
                ObjectStoreAdmin.Shard::problem);
        types.add(
                559,
                GroupStatus.class,
                in -> new GroupStatus(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                GroupStatus::name,
                GroupStatus::kind,
                GroupStatus::nextOffsets,
                GroupStatus::unsettled,
                GroupStatus::lag,
                GroupStatus::readers);
    }

    private static void clients(Types types) {
        types.add(
                600,
                Party.class,
                in -> new Party(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Party::connection,
                Party::node,
                Party::protocol,
                Party::name,
                Party::user,
                Party::remoteAddress);
        types.add(
                601,
                ConnectionStatus.class,
                in -> new ConnectionStatus(
                        in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                ConnectionStatus::client,
                ConnectionStatus::connectedAtMillis,
                ConnectionStatus::tls,
                ConnectionStatus::subscriptions,
                ConnectionStatus::unsentBytes,
                ConnectionStatus::blocked,
                ConnectionStatus::memoryBytes,
                ConnectionStatus::waitsForMemory);
        types.addEnum(602, ConnectionStatus.Order.class, ConnectionStatus.Order::valueOf);
        types.add(
                603,
                ConnectionStatus.Page.class,
                in -> new ConnectionStatus.Page(in.get(), in.get(), in.get()),
                ConnectionStatus.Page::connections,
                ConnectionStatus.Page::total,
                ConnectionStatus.Page::memory);
        types.add(
                604,
                Disconnect.class,
                in -> new Disconnect(in.get(), in.get(), in.get(), in.get()),
                Disconnect::atMillis,
                Disconnect::client,
                Disconnect::cause,
                Disconnect::reason);
        types.add(
                605,
                MemoryUse.class,
                in -> new MemoryUse(in.get(), in.get(), in.get(), in.get(), in.get()),
                MemoryUse::node,
                MemoryUse::part,
                MemoryUse::usedBytes,
                MemoryUse::limitBytes,
                MemoryUse::waiting);
        types.add(
                606,
                Depth.class,
                in -> new Depth(in.get(), in.get(), in.get(), in.get(), in.get()),
                Depth::name,
                Depth::ready,
                Depth::inFlight,
                Depth::delayed,
                Depth::consumers);
        types.add(
                607,
                Overview.Protocol.class,
                in -> new Overview.Protocol(in.get(), in.get(), in.get(), in.get(), in.get()),
                Overview.Protocol::name,
                Overview.Protocol::connections,
                Overview.Protocol::received,
                Overview.Protocol::delivered,
                Overview.Protocol::unmatched);
    }

    private static void routes(Types types) {
        types.add(
                650,
                Explanation.class,
                in -> new Explanation(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Explanation::refusal,
                Explanation::targets,
                Explanation::omittedTargets,
                Explanation::nearMisses,
                Explanation::notes,
                Explanation::routedAs);
        types.add(
                651,
                NearMiss.class,
                in -> new NearMiss(in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                NearMiss::address,
                NearMiss::client,
                NearMiss::via,
                NearMiss::obstacle,
                NearMiss::why,
                NearMiss::suggestion,
                NearMiss::distance);
        types.addEnum(652, Explanation.Obstacle.class, Explanation.Obstacle::valueOf);
        types.add(
                653,
                Explanation.Target.class,
                in -> new Explanation.Target(in.get(), in.get(), in.get(), in.get()),
                Explanation.Target::address,
                Explanation.Target::client,
                Explanation.Target::via,
                Explanation.Target::warning);
        types.add(
                654,
                Flow.class,
                in -> new Flow(in.get(), in.get(), in.get(), in.get(), in.get()),
                Flow::kind,
                Flow::from,
                Flow::to,
                Flow::protocol,
                Flow::rate);
        types.addEnum(655, Flow.Kind.class, Flow.Kind::valueOf);
        types.add(
                656,
                TraceEvent.class,
                in -> new TraceEvent(in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                TraceEvent::atMicros,
                TraceEvent::node,
                TraceEvent::step,
                TraceEvent::message,
                TraceEvent::place,
                TraceEvent::client,
                TraceEvent::detail);
        types.add(
                657,
                TraceEvent.Batch.class,
                in -> new TraceEvent.Batch(in.get(), in.get()),
                TraceEvent.Batch::events,
                TraceEvent.Batch::missed);
        types.addEnum(658, TraceEvent.Step.class, TraceEvent.Step::valueOf);
        types.add(
                659,
                TraceEvent.Subject.class,
                in -> new TraceEvent.Subject(in.get(), in.get(), in.get(), in.get(), in.get()),
                TraceEvent.Subject::tag,
                TraceEvent.Subject::address,
                TraceEvent.Subject::sizeBytes,
                TraceEvent.Subject::preview,
                TraceEvent.Subject::traceparent);
        types.add(
                660,
                Unmatched.class,
                in -> new Unmatched(in.get(), in.get(), in.get(), in.get()),
                Unmatched::address,
                Unmatched::count,
                Unmatched::lastAtMillis,
                Unmatched::client);
    }
}
