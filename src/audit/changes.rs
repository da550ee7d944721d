//! The changes of a patch, each with its reason.

use indexmap::IndexMap;

use super::aims::Aims;
use super::inspection::{Inspection, key_of};
use super::measure::Measure;
use super::mend::Mend;
use super::review::{Advice, Discovery, Need, say, text};
use super::study::Study;
use super::subject::Scaling;

pub struct Change {
    pub mend: Mend,
    /// The first finding that asked for it.
    pub reason: Discovery,
    /// Of its card or relic when that finding was made, and the foes that it was weighed against.
    pub worth: Option<Measure>,
    pub foes: Option<Scaling>,
}

impl Change {
    pub fn new(mend: Mend, reason: Discovery, seen: &Inspection) -> Change {
        let worth = key_of(&mend).and_then(|key| seen.worths.get(&key)).copied();
        Change { mend, reason, worth, foes: seen.foes }
    }

    pub fn is_of_the_same_entry(&self, mend: &Mend) -> bool {
        self.mend.path[..2] == mend.path[..2]
    }
}

pub fn mends_of(changes: &[Change]) -> Vec<Mend> {
    changes.iter().map(|change| change.mend.clone()).collect()
}

/// One change for each number that ends other than it began. Where there are too many, the latest wishes go first, and then the latest.
pub fn merged<'a>(changes: impl IntoIterator<Item = &'a Change>, most: usize) -> Vec<Change> {
    let mut by_path = IndexMap::new();
    for change in changes {
        let first = || Change { mend: change.mend.clone(), reason: change.reason.headline(), ..*change };
        by_path.entry(&change.mend.path).or_insert_with(first).mend.to = change.mend.to;
    }
    let mut all = Vec::from_iter(by_path.into_values().filter(|change| change.mend.to != change.mend.from));
    while all.len() > most {
        all.remove(all.iter().rposition(|change| change.reason.need.is_a_wish()).unwrap_or(all.len() - 1));
    }
    all
}

impl Study<'_> {
    /// What an inspection advises, as far as the patch has room. An entry gets one change a round, for its worst finding, and its twins get the same.
    pub(super) fn next_changes(&self, seen: &Inspection, made: &[Change], aims: &Aims) -> Vec<Change> {
        let (catalogue, mut next) = (&self.catalogue, Vec::<Change>::new());
        // Each dead card that is mended crowds out another, so only one round takes up new ones.
        let has_mended_the_dead = made.iter().any(|change| change.reason.need == Need::DeadCard);
        for (discovery, Advice { mend, .. }) in seen.discoveries.iter().filter_map(|it| Some((it, it.advice.as_ref()?)))
        {
            let is_in = |changes: &[Change]| changes.iter().any(|change| change.is_of_the_same_entry(mend));
            if is_in(&next) || discovery.need == Need::DeadCard && has_mended_the_dead && !is_in(made) {
                continue;
            }
            next.push(Change::new(mend.clone(), discovery.headline(), seen));
            let item = catalogue.item_of(mend).filter(|item| item.zone.is_some());
            let twins = item.into_iter().flat_map(|item| catalogue.twins_of(item.twin)).map(|twin| &twin.id);
            // One that is `like` another follows it unaided.
            for id in twins.filter(|id| **id != mend.path[1] && catalogue.spec.at(["cards", id, "like"]).is_none()) {
                let names = [id, &mend.path[1]].map(|id| text(catalogue.name_in("cards", id)));
                let reason = Discovery { sentences: vec![say("patch_twin", names)], ..discovery.headline() };
                let mut mend = mend.clone();
                mend.path[1].clone_from(id);
                next.push(Change::new(mend, reason, seen));
            }
        }
        next.retain(|change| aims.allows(&change.mend));
        let with_room = merged(made.iter().chain(&next), aims.most_changes);
        next.retain(|change| with_room.iter().chain(made).any(|other| other.mend.path == change.mend.path));
        next
    }
}
