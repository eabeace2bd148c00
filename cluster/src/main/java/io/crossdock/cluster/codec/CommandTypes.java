package io.crossdock.cluster.codec;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Outcome.Accepted;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Aborted;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Bounds;
import io.crossdock.api.log.Partitions.ProducerState;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.api.log.Partitions.Stretch;
import io.crossdock.api.log.Partitions.TimedOffset;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.log.Wanted;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.queue.consumer.Standing;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.retained.RetainedPage;
import io.crossdock.core.engine.shard.ConsumerCommand.Attach;
import io.crossdock.core.engine.shard.ConsumerCommand.Resume;
import io.crossdock.core.engine.shard.LogCommand.Append;
import io.crossdock.core.engine.shard.LogCommand.AwaitChanges;
import io.crossdock.core.engine.shard.LogCommand.AwaitRecords;
import io.crossdock.core.engine.shard.LogCommand.Copy;
import io.crossdock.core.engine.shard.LogCommand.DeleteBefore;
import io.crossdock.core.engine.shard.LogCommand.Fetch;
import io.crossdock.core.engine.shard.LogCommand.FindTime;
import io.crossdock.core.engine.shard.LogCommand.ListProducers;
import io.crossdock.core.engine.shard.LogCommand.Locate;
import io.crossdock.core.engine.shard.LogCommand.Measure;
import io.crossdock.core.engine.shard.LogCommand.ReadBounds;
import io.crossdock.core.engine.shard.LogCommand.ReadRecords;
import io.crossdock.core.engine.shard.LogCommand.Unwatch;
import io.crossdock.core.engine.shard.LogCommand.UseObjectStore;
import io.crossdock.core.engine.shard.LogCommand.Watch;
import io.crossdock.core.engine.shard.QueueCommand.AwaitRoom;
import io.crossdock.core.engine.shard.QueueCommand.BeginReplay;
import io.crossdock.core.engine.shard.QueueCommand.Browse;
import io.crossdock.core.engine.shard.QueueCommand.Describe;
import io.crossdock.core.engine.shard.QueueCommand.Detach;
import io.crossdock.core.engine.shard.QueueCommand.Drain;
import io.crossdock.core.engine.shard.QueueCommand.EndReplay;
import io.crossdock.core.engine.shard.QueueCommand.Enlist;
import io.crossdock.core.engine.shard.QueueCommand.Grant;
import io.crossdock.core.engine.shard.QueueCommand.HandBack;
import io.crossdock.core.engine.shard.QueueCommand.Inspect;
import io.crossdock.core.engine.shard.QueueCommand.MoveChosen;
import io.crossdock.core.engine.shard.QueueCommand.Purge;
import io.crossdock.core.engine.shard.QueueCommand.Redrive;
import io.crossdock.core.engine.shard.QueueCommand.RemoveChosen;
import io.crossdock.core.engine.shard.QueueCommand.Replay;
import io.crossdock.core.engine.shard.QueueCommand.Revoke;
import io.crossdock.core.engine.shard.QueueCommand.Settle;
import io.crossdock.core.engine.shard.QueueCommand.SettleAgain;
import io.crossdock.core.engine.shard.QueueCommand.SettleAndConfirm;
import io.crossdock.core.engine.shard.StoreCommand.Commit;
import io.crossdock.core.engine.shard.StoreCommand.Depths;
import io.crossdock.core.engine.shard.StoreCommand.Forget;
import io.crossdock.core.engine.shard.StoreCommand.Prepare;
import io.crossdock.core.engine.shard.StoreCommand.Publish;
import io.crossdock.core.engine.shard.StoreCommand.ReadAllState;
import io.crossdock.core.engine.shard.StoreCommand.ReadRetained;
import io.crossdock.core.engine.shard.StoreCommand.ReadState;
import io.crossdock.core.engine.shard.StoreCommand.Resolve;
import io.crossdock.core.engine.shard.StoreCommand.Retire;
import io.crossdock.core.engine.shard.StoreCommand.Survey;
import io.crossdock.core.engine.shard.StoreCommand.Unfinished;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.engine.write.Op.Accept;
import io.crossdock.core.engine.write.Op.Announce;
import io.crossdock.core.engine.write.Op.Change;
import io.crossdock.core.engine.write.Op.Enqueue;
import io.crossdock.core.engine.write.Op.Mark;
import io.crossdock.core.engine.write.Op.Move;
import io.crossdock.core.engine.write.Op.Remove;
import io.crossdock.core.engine.write.Op.Retain;

/** The shards' commands and their answers, with the ids 100 to 499. */
public final class CommandTypes {
    private CommandTypes() {}

    public static void addTo(Types types) {
        storing(types);
        queues(types);
        consumers(types);
        logs(types);
        partitions(types);
        definitions(types);
        ResidentTypes.addTo(types);
        MoveTypes.addTo(types);
    }

    private static void storing(Types types) {
        types.add(100, Commit.class, in -> new Commit(in.get()), Commit::ops);
        types.add(101, Depths.class, in -> new Depths(in.get(), in.get()), Depths::limit, Depths::namespace);
        types.add(102, Prepare.class, in -> new Prepare(in.get(), in.get()), Prepare::transaction, Prepare::ops);
        types.add(103, Publish.class, in -> new Publish(in.get()), Publish::ops);
        types.add(
                104,
                ReadAllState.class,
                in -> new ReadAllState(in.get(), in.get(), in.get()),
                ReadAllState::prefix,
                ReadAllState::after,
                ReadAllState::limit);
        types.add(
                105,
                ReadRetained.class,
                in -> new ReadRetained(in.get(), in.get(), in.get(), in.get(), in.get()),
                ReadRetained::filter,
                ReadRetained::afterTopic,
                ReadRetained::memoryBytes,
                ReadRetained::namespace,
                ReadRetained::slots);
        types.add(106, ReadState.class, in -> new ReadState(in.get()), ReadState::group);
        types.add(
                107,
                Resolve.class,
                in -> new Resolve(in.get(), in.get(), in.getOr(false)),
                Resolve::transaction,
                Resolve::commit,
                Resolve::unhurried);
        types.add(139, Forget.class, in -> new Forget(in.get(), in.get()), Forget::decisionsGroup, Forget::transaction);
        types.add(108, Retire.class, in -> new Retire(in.get()), Retire::liveIncarnations);
        types.add(109, Survey.class, in -> new Survey(in.get()), Survey::decisionsGroup);
        types.add(
                110,
                Unfinished.class,
                in -> new Unfinished(in.get(), in.get()),
                Unfinished::prepared,
                Unfinished::decisions);
        types.add(
                111,
                Accept.class,
                in -> new Accept(in.get(), in.get(), in.get()),
                Accept::queueId,
                Accept::id,
                Accept::token);
        types.add(112, Announce.class, in -> new Announce(in.get()), Announce::message);
        types.add(
                113,
                Op.Append.class,
                in -> new Op.Append(in.get(), in.get()),
                Op.Append::message,
                Op.Append::partition);
        types.add(114, Change.class, in -> new Change(in.get()), Change::change);
        types.add(115, Enqueue.class, in -> new Enqueue(in.get(), in.get()), Enqueue::message, Enqueue::queueIds);
        types.add(
                116,
                Mark.class,
                in -> new Mark(in.get(), in.get(), in.get(), in.get()),
                Mark::partition,
                Mark::producerId,
                Mark::epoch,
                Mark::kind);
        types.add(117, Move.class, in -> new Move(in.get(), in.get()), Move::removal, Move::epoch);
        types.add(118, Remove.class, in -> new Remove(in.get()), Remove::removal);
        types.add(119, Retain.class, in -> new Retain(in.get(), in.get()), Retain::message, Retain::namespace);
        types.add(
                120,
                Accepted.class,
                in -> new Accepted(in.get(), in.get(), in.get(), in.get()),
                Accepted::routed,
                Accepted::duplicate,
                Accepted::partition,
                Accepted::offset);
        types.add(
                121,
                StateChange.class,
                in -> new StateChange(in.get(), in.get(), in.get()),
                StateChange::group,
                StateChange::key,
                StateChange::value);
        types.add(
                122,
                Removal.class,
                in -> new Removal(in.get(), in.get(), in.get()),
                Removal::queueId,
                Removal::id,
                Removal::record);
        types.add(
                123,
                Extent.class,
                in -> new Extent(in.get(), in.get(), in.get()),
                Extent::position,
                Extent::sizeBytes,
                Extent::fanOutBytes);
        types.add(
                124,
                LiveIncarnations.class,
                in -> new LiveIncarnations(in.get(), in.get()),
                LiveIncarnations::newest,
                LiveIncarnations::present);
        types.add(
                125,
                RetainedPage.class,
                in -> new RetainedPage(in.get(), in.get(), in.get()),
                RetainedPage::messages,
                RetainedPage::lastTopic,
                RetainedPage::missedSlots);
    }

    private static void queues(Types types) {
        types.add(
                200,
                AwaitRoom.class,
                in -> new AwaitRoom(in.get(), in.get(), in.get()),
                AwaitRoom::queueId,
                AwaitRoom::messages,
                AwaitRoom::sizeBytes);
        types.add(
                201,
                BeginReplay.class,
                in -> new BeginReplay(in.get(), in.get()),
                BeginReplay::queueId,
                BeginReplay::replayId);
        types.add(
                202,
                Browse.class,
                in -> new Browse(in.get(), in.get(), in.get(), in.get(), in.get()),
                Browse::queueId,
                Browse::afterId,
                Browse::maxMessages,
                Browse::selector,
                Browse::memoryBytes);
        types.add(203, Describe.class, in -> new Describe(in.get()), Describe::queueId);
        types.add(
                204,
                Detach.class,
                in -> new Detach(in.get(), in.get(), in.get(), in.get()),
                Detach::queueId,
                Detach::consumerId,
                Detach::lastSeenToken,
                Detach::unsettled);
        types.add(205, Drain.class, in -> new Drain(in.get(), in.get()), Drain::queueId, Drain::consumerId);
        types.add(
                206, EndReplay.class, in -> new EndReplay(in.get(), in.get()), EndReplay::queueId, EndReplay::replayId);
        types.add(
                207,
                Enlist.class,
                in -> new Enlist(in.get(), in.get(), in.get(), in.get()),
                Enlist::queueId,
                Enlist::id,
                Enlist::token,
                Enlist::keepOnRollback);
        types.add(
                208,
                Grant.class,
                in -> new Grant(in.get(), in.get(), in.get(), in.get()),
                Grant::queueId,
                Grant::consumerId,
                Grant::credit,
                Grant::windowBytes);
        types.add(
                209,
                HandBack.class,
                in -> new HandBack(in.get(), in.get(), in.get(), in.get()),
                HandBack::queueId,
                HandBack::id,
                HandBack::token,
                HandBack::consumerId);
        types.add(210, Inspect.class, in -> new Inspect(in.get()), Inspect::queueId);
        types.add(
                211,
                MoveChosen.class,
                in -> new MoveChosen(in.get(), in.get(), in.get(), in.get()),
                MoveChosen::queueId,
                MoveChosen::ids,
                MoveChosen::target,
                MoveChosen::as);
        types.add(212, Purge.class, in -> new Purge(in.get()), Purge::queueId);
        types.add(
                213,
                Redrive.class,
                in -> new Redrive(in.get(), in.get(), in.get(), in.get()),
                Redrive::queueId,
                Redrive::maxMessages,
                Redrive::as,
                Redrive::ids);
        types.add(
                214,
                RemoveChosen.class,
                in -> new RemoveChosen(in.get(), in.get()),
                RemoveChosen::queueId,
                RemoveChosen::ids);
        types.add(
                215,
                Replay.class,
                in -> new Replay(in.get(), in.get(), in.get()),
                Replay::queueId,
                Replay::replayId,
                Replay::retained);
        types.add(216, Revoke.class, in -> new Revoke(in.get(), in.get()), Revoke::queueId, Revoke::consumerId);
        types.add(
                217,
                Settle.class,
                in -> new Settle(in.get(), in.get(), in.get(), in.get()),
                Settle::queueId,
                Settle::id,
                Settle::token,
                Settle::settlement);
        types.add(218, SettleAgain.class, in -> new SettleAgain(in.get()), SettleAgain::first);
        types.add(
                219,
                SettleAndConfirm.class,
                in -> new SettleAndConfirm(in.get(), in.get(), in.get(), in.get()),
                SettleAndConfirm::queueId,
                SettleAndConfirm::id,
                SettleAndConfirm::token,
                SettleAndConfirm::settlement);
    }

    private static void consumers(Types types) {
        types.add(
                250,
                Attach.class,
                in -> new Attach(in.get(), in.get(), in.get()),
                Attach::queueId,
                Attach::consumerId,
                Attach::options);
        types.add(251, Resume.class, in -> new Resume(in.get()), Resume::standing);
        types.add(
                252,
                ConsumerOptions.class,
                in -> new ConsumerOptions(in.get(), in.get(), in.get(), in.get(), in.get()),
                ConsumerOptions::mode,
                ConsumerOptions::selector,
                ConsumerOptions::priority,
                ConsumerOptions::leaseMillis,
                ConsumerOptions::create);
        types.addEnum(253, ConsumerOptions.Mode.class, ConsumerOptions.Mode::valueOf);
        types.add(
                254,
                Standing.class,
                in -> new Standing(in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                Standing::queueId,
                Standing::consumerId,
                Standing::options,
                Standing::attached,
                Standing::credit,
                Standing::usedWindowBytes,
                Standing::held);
        types.add(
                255,
                Standing.Held.class,
                in -> new Standing.Held(in.get(), in.get(), in.get(), in.get()),
                Standing.Held::entry,
                Standing.Held::token,
                Standing.Held::enlisted,
                Standing.Held::kept);
        types.add(
                256,
                Handover.class,
                in -> new Handover(in.get(), in.get(), in.get(), in.get()),
                Handover::entry,
                Handover::token,
                Handover::failures,
                Handover::redelivered);
        types.add(
                257,
                Entry.class,
                in -> new Entry(in.get(), in.get(), in.get(), in.get(), in.get()),
                Entry::id,
                Entry::record,
                Entry::expiresAtMillis,
                Entry::deliverAtMillis,
                Entry::keyHash);
        types.add(
                258, Settlement.class, in -> new Settlement(in.get(), in.get()), Settlement::kind, Settlement::detail);
        types.addEnum(259, Settlement.Kind.class, Settlement.Kind::valueOf);
    }

    private static void logs(Types types) {
        types.add(
                570,
                Copy.class,
                in -> new Copy(in.get(), in.get(), in.get()),
                Copy::partition,
                Copy::stretch,
                Copy::batch);
        types.add(
                571,
                Stretch.class,
                in -> new Stretch(in.get(), in.get(), in.get()),
                Stretch::fromOffset,
                Stretch::toOffset,
                Stretch::sourceStart);
        types.add(573, UseObjectStore.class, in -> new UseObjectStore(in.get()), UseObjectStore::takeOver);
        types.add(300, Append.class, in -> new Append(in.get(), in.get()), Append::partition, Append::batch);
        types.add(
                301,
                AwaitRecords.class,
                in -> new AwaitRecords(in.get(), in.get(), in.get()),
                AwaitRecords::partition,
                AwaitRecords::offset,
                AwaitRecords::waitMillis);
        types.add(
                302,
                DeleteBefore.class,
                in -> new DeleteBefore(in.get(), in.get()),
                DeleteBefore::partition,
                DeleteBefore::offset);
        types.add(
                303,
                Fetch.class,
                in -> new Fetch(in.get(), in.get(), in.get(), in.get()),
                Fetch::wanted,
                Fetch::committedOnly,
                Fetch::maxBytes,
                Fetch::memoryBytes);
        types.add(
                304, FindTime.class, in -> new FindTime(in.get(), in.get()), FindTime::partition, FindTime::timeMillis);
        types.add(305, Locate.class, in -> new Locate(in.get(), in.get()), Locate::partition, Locate::start);
        types.add(306, Measure.class, in -> new Measure(in.get()), Measure::partition);
        types.add(307, ReadBounds.class, in -> new ReadBounds(in.get()), ReadBounds::partition);
        types.add(
                308,
                ReadRecords.class,
                in -> new ReadRecords(in.get(), in.get(), in.get(), in.get(), in.get()),
                ReadRecords::logId,
                ReadRecords::query,
                ReadRecords::fromOffset,
                ReadRecords::maxRecords,
                ReadRecords::memoryBytes);
        types.add(309, Unwatch.class, in -> new Unwatch(in.get()), Unwatch::key);
        types.add(
                310,
                Watch.class,
                in -> new Watch(in.get(), in.get(), in.get()),
                Watch::key,
                Watch::ends,
                Watch::committedOnly);
        types.add(
                311,
                PartitionId.class,
                in -> new PartitionId(in.get(), in.get()),
                PartitionId::logId,
                PartitionId::index);
        types.add(
                312,
                Wanted.class,
                in -> new Wanted(in.get(), in.get(), in.get()),
                Wanted::partition,
                Wanted::offset,
                Wanted::maxBytes);
        types.add(
                313,
                LogPage.class,
                in -> new LogPage(in.get(), in.get(), in.get()),
                LogPage::records,
                LogPage::nextOffset,
                LogPage::endOffset);
        types.add(
                314,
                LogRecord.class,
                in -> new LogRecord(in.get(), in.get(), in.get(), in.get()),
                LogRecord::partition,
                LogRecord::offset,
                LogRecord::message,
                LogRecord::captured);
    }

    private static void partitions(Types types) {
        types.add(350, Aborted.class, in -> new Aborted(in.get(), in.get()), Aborted::producerId, Aborted::firstOffset);
        types.add(
                351,
                Appended.class,
                in -> new Appended(in.get(), in.get(), in.get(), in.get(), in.getOr(-1L)),
                Appended::verdict,
                Appended::offset,
                Appended::appendTimeMillis,
                Appended::detail,
                Appended::startOffset);
        types.add(
                352,
                Bounds.class,
                in -> new Bounds(in.get(), in.get(), in.get()),
                Bounds::startOffset,
                Bounds::stableOffset,
                Bounds::endOffset);
        types.addEnum(353, Partitions.Marker.Kind.class, Partitions.Marker.Kind::valueOf);
        types.add(
                354,
                Slice.class,
                in -> new Slice(in.get(), in.get(), in.get(), in.get()),
                Slice::refusal,
                Slice::bounds,
                Slice::batches,
                Slice::aborted);
        types.add(
                355,
                TimedOffset.class,
                in -> new TimedOffset(in.get(), in.get()),
                TimedOffset::offset,
                TimedOffset::timestampMillis);
        types.addEnum(356, Partitions.Verdict.class, Partitions.Verdict::valueOf);
        types.add(
                357,
                LogQuery.class,
                in -> new LogQuery(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                LogQuery::log,
                LogQuery::from,
                LogQuery::partition,
                LogQuery::filter,
                LogQuery::selector,
                LogQuery::group);
        types.add(
                358,
                LogQuery.Group.class,
                in -> new LogQuery.Group(in.get(), in.get()),
                LogQuery.Group::name,
                LogQuery.Group::orderByKey);
        types.add(359, LogStart.Offset.class, in -> new LogStart.Offset(in.get()), LogStart.Offset::offset);
        types.add(360, LogStart.Offsets.class, in -> new LogStart.Offsets(in.get()), LogStart.Offsets::offsets);
        types.add(361, LogStart.Time.class, in -> new LogStart.Time(in.get()), LogStart.Time::epochMillis);
        types.add(
                450,
                AwaitChanges.class,
                in -> new AwaitChanges(in.get(), in.get(), in.get(), in.get()),
                AwaitChanges::key,
                AwaitChanges::first,
                AwaitChanges::added,
                AwaitChanges::removed);
        types.add(451, ListProducers.class, in -> new ListProducers(in.get()), ListProducers::partition);
        types.add(
                452,
                ProducerState.class,
                in -> new ProducerState(in.get(), in.get(), in.get(), in.get(), in.get()),
                ProducerState::id,
                ProducerState::epoch,
                ProducerState::lastSequence,
                ProducerState::lastMillis,
                ProducerState::transactionStartOffset);
    }

    private static void definitions(Types types) {
        types.add(
                400,
                QueueSpec.class,
                in -> new QueueSpec(in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                QueueSpec::name,
                QueueSpec::kind,
                QueueSpec::settings,
                QueueSpec::subscriptions,
                QueueSpec::attribute,
                QueueSpec::scope);
        types.addEnum(409, QueueSpec.Scope.class, QueueSpec.Scope::valueOf);
        types.addEnum(401, QueueSpec.Kind.class, QueueSpec.Kind::valueOf);
        types.add(
                402,
                LogSpec.class,
                in -> new LogSpec(in.get(), in.get(), in.get()),
                LogSpec::name,
                LogSpec::settings,
                LogSpec::subscriptions);
        types.add(403, Settings.class, in -> new Settings(in.get()), Settings::values);
        types.add(
                404,
                Subscription.class,
                in -> new Subscription(in.get(), in.get(), in.get(), in.get(), in.get()),
                Subscription::id,
                Subscription::filter,
                Subscription::selector,
                Subscription::exceptClient,
                Subscription::tag);
        types.add(
                405,
                TopicFilter.class,
                in -> new TopicFilter(in.get(), in.get()),
                TopicFilter::levels,
                TopicFilter::matchesReserved);
        types.addEnum(406, TopicFilter.Kind.class, TopicFilter.Kind::valueOf);
        types.add(
                407,
                TopicFilter.Level.class,
                in -> new TopicFilter.Level(in.get(), in.get()),
                TopicFilter.Level::kind,
                TopicFilter.Level::text);
        types.add(
                408,
                Owner.class,
                in -> new Owner(in.get(), in.get(), in.get(), in.get()),
                Owner::user,
                Owner::clientId,
                Owner::protocol,
                Owner::incarnation);
    }
}
