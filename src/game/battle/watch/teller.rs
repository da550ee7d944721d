//! What happens in a game, in English or in Chinese.

use std::borrow::Cow;

use super::entry::Entry;
use crate::game::SEATS;
use crate::game::battle::pieces::{Card, HAND, NO_MOVE, Quantity};
use crate::game::battle::play::Happening;
use crate::game::battle::rules::{Ability, Aim, Move, Origin, Role};
use crate::game::battle::view::View;

const BUILT_IN_NAMES: [(&str, &str); 8] = [
    ("player", "玩家"),
    ("energy", "能量"),
    ("the hand", "手牌"),
    ("the draw pile", "抽牌堆"),
    ("the discards", "弃牌堆"),
    ("the exhaust pile", "消耗堆"),
    ("nowhere", "游戏外"),
    ("play", "场上"),
];

/// A game as it is told in one language.
#[derive(Clone, Copy)]
pub struct Teller<'a> {
    pub view: View<'a>,
    pub is_chinese: bool,
}

impl<'a> std::ops::Deref for Teller<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

macro_rules! say {
    ($teller:ident, $english:literal, $chinese:literal $(, $fill:expr)*) => {
        if $teller.is_chinese { format!($chinese $(, $fill)*) } else { format!($english $(, $fill)*) }
    };
}

impl View<'_> {
    pub fn who(self, unit: usize) -> String {
        let (battle, body) = (self.battle, &self.state.units[unit]);
        let name =
            if body.card.is_card() { &battle.face(body.card).name } else { &battle.kinds[usize::from(body.kind)].name };
        match unit.checked_sub(battle.seats.len()) {
            _ if battle.is_versus() => format!("{name} ({})", SEATS[usize::from(body.seat)]),
            Some(slot) if !body.card.is_card() => format!("{name} [{slot}]"),
            _ => name.clone(),
        }
    }
}

impl Teller<'_> {
    fn who(self, unit: usize) -> String {
        let (body, name) = (&self.state.units[unit], self.built_in(&self.view.who(unit)).into_owned());
        let (seat, deck) = (usize::from(body.seat), || &*self.battle.kinds[usize::from(body.kind)].id);
        // The English is also the stored log, which calls a deck by its id.
        if !self.is_chinese && unit < self.battle.seats.len() && self.battle.is_versus() && deck() != "player" {
            return format!("{} ({})", deck(), SEATS[seat]);
        }
        let bare = name.strip_suffix(&format!(" ({})", SEATS.get(seat).unwrap_or(&""))).filter(|_| self.is_chinese);
        bare.map_or(name.clone(), |bare| format!("{bare}（{} 号位）", seat + 1))
    }

    /// In Chinese, for the name that a player, energy or a zone has unless the spec gives it another.
    fn built_in<'a>(self, name: &'a str) -> Cow<'a, str> {
        let is_it =
            |english: &str| name.strip_prefix(english).is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("));
        let known = BUILT_IN_NAMES.iter().find(|(english, _)| self.is_chinese && is_it(english));
        known.map_or(name.into(), |(english, chinese)| name.replacen(english, chinese, 1).into())
    }

    fn word(self, english: &'static str, chinese: &'static str) -> &'static str {
        if self.is_chinese { chinese } else { english }
    }

    /// What a unit has that no entry has told of: its block, and a seat's hand.
    fn standing(self, unit: usize, has_hand: bool) -> String {
        let block = self.state.units[unit].block;
        let hand = has_hand.then(|| {
            Vec::from_iter(self.zone(HAND, unit).iter().map(|card| &*self.battle.face(*card).name)).join(", ")
        });
        let block = (block > 0).then(|| say!(self, ", with {block} block", "，格挡 {block}"));
        block
            .into_iter()
            .chain(hand.filter(|hand| !hand.is_empty()).map(|hand| say!(self, ", holding {hand}", "，手牌：{hand}")))
            .collect()
    }

    fn aimed_at(self, aim: &Aim, target: usize) -> String {
        let is_aimed = !matches!(aim, Aim::Nothing) && target < self.state.units.len();
        if is_aimed { say!(self, " at {}", "，目标是 {}", self.who(target)) } else { String::new() }
    }

    fn shown_move(&self, unit: usize) -> Option<&Move> {
        let body = &self.state.units[unit];
        (body.intent != NO_MOVE).then(|| &self.battle.kinds[usize::from(body.kind)].moves[usize::from(body.intent)])
    }

    fn entry_about_a_unit(self, happening: Happening) -> Option<Entry> {
        let View { battle, state } = self.view;
        Some(match happening {
            Happening::Appeared(unit) => {
                let (hp, id) = (state.units[unit].hp, &battle.kinds[usize::from(state.units[unit].kind)].id);
                let entry = Entry::new("appear", unit, say!(self, "enters with {hp} HP", "登场，生命 {hp}"));
                Entry { aside: self.standing(unit, false), ..entry.about(id).of(hp) }
            }
            Happening::Shows(unit) => {
                let Move { id, name, .. } = self.shown_move(unit)?;
                let attack = self.shown(unit).ok().filter(|shown| shown.damage > 0);
                let (amount, is_rolled) = attack.map_or((None, false), |shown| (Some(shown.damage), shown.is_rolled));
                let verb = if self.is_secretive(unit) {
                    self.word("secretly picks", "暗中选定")
                } else {
                    self.word("shows", "意图：")
                };
                let text = format!(
                    "{verb} {name}{}",
                    amount.map_or(String::new(), |damage| say!(self, " for {damage}", "（{damage} 点伤害）"))
                );
                let aside = if is_rolled { self.word(" on average", "，取平均") } else { "" };
                Entry { amount, aside: aside.into(), ..Entry::new("show", unit, text).about(id) }
            }
            Happening::Turn(seat) => {
                let text = say!(self, "starts the turn with {}", "回合开始：{}", self.means(seat));
                Entry { aside: self.standing(seat, true), ..Entry::new("turn", seat, text).of(self.number(seat, 0)) }
            }
            Happening::Acts(unit) => {
                Entry::new("move", unit, say!(self, "uses {}", "使用 {}", self.shown_move(unit)?.name))
                    .about(&self.shown_move(unit)?.id)
            }
            Happening::Triggered { unit, source, card } => {
                let id = &battle.names.sources[usize::from(source)];
                let status = battle.names.status(id).map(|status| &*battle.numbers[status].name);
                let text =
                    card.is_card().then(|| battle.face(card)).filter(|face| face.id == *id).map(|face| &*face.name);
                Entry::new(
                    "trigger",
                    unit,
                    say!(self, "has {} trigger", "触发 {}", text.or(status).unwrap_or(self.word("a rule", "规则"))),
                )
                .about(id)
            }
            Happening::Hurt { unit, blocked, lost, .. } => {
                let blocked = if blocked > 0 {
                    say!(self, "blocks {blocked} and ", "挡下 {blocked}，")
                } else {
                    String::new()
                };
                Entry::new(
                    "damage",
                    unit,
                    say!(
                        self,
                        "{blocked}loses {lost} HP ({} left)",
                        "{blocked}失去 {lost} 点生命（剩 {}）",
                        state.units[unit].hp
                    ),
                )
                .of(lost)
            }
            Happening::Healed { unit, amount, .. } => Entry::new(
                "heal",
                unit,
                say!(self, "heals {amount} ({} HP)", "回复 {amount}（生命 {}）", state.units[unit].hp),
            )
            .of(amount),
            Happening::Blocked { unit, amount, .. } => Entry::new(
                "block",
                unit,
                say!(self, "gains {amount} block ({} in all)", "获得 {amount} 格挡（共 {}）", state.units[unit].block),
            )
            .of(amount),
            Happening::Changed { unit, number, change, .. } => {
                let (total, kind) = (self.number(unit, number), &battle.numbers[number]);
                match kind.role {
                    Role::Text => Entry::new("text", unit, self.word("loses its text", "失去效果")).about(&kind.id),
                    role => {
                        let text = say!(
                            self,
                            "gets {change:+} {} ({total} in all)",
                            "{} {change:+}（共 {total}）",
                            self.built_in(&kind.name)
                        );
                        Entry::new(if role == Role::Status { "status" } else { "number" }, unit, text)
                            .about(&kind.id)
                            .of(change)
                    }
                }
            }
            Happening::Energy { unit, amount, .. } => {
                Entry::new("energy", unit, say!(self, "gains {amount} energy", "获得 {amount} 能量")).of(amount)
            }
            Happening::Set { unit, quantity: Quantity::Block } => {
                Entry::new("set", unit, say!(self, "now has {} block", "格挡变为 {}", state.units[unit].block))
            }
            Happening::Set { unit, .. } => Entry::new(
                "set",
                unit,
                say!(self, "now has {} of {} HP", "生命变为 {} / {}", state.units[unit].hp, state.units[unit].max_hp),
            ),
            Happening::Died(unit) => Entry::new("death", unit, self.word("dies", "死亡")),
            Happening::Out(seat) => Entry::new("out", seat, self.word("is out", "出局")),
            Happening::Fled(unit) => Entry::new("flee", unit, self.word("leaves the fight", "离开战斗")),
            _ => return None,
        })
    }

    /// A line for each zone of units or of stacks that has any.
    fn boards_and_markets(self) -> Vec<String> {
        let (battle, mut lines) = (self.battle, Vec::new());
        for (index, zone) in battle.zones.iter().enumerate().filter(|(_, zone)| zone.hp.is_some() || zone.is_stacked) {
            for seat in self.seats_with_own(index).filter(|seat| !self.zone(index, *seat).is_empty()) {
                let thing = |card: &Card| match self.state.units.get(usize::from(card.unit)) {
                    Some(unit) => {
                        let chips = self.chips(card.unit.into()).into_iter();
                        let numbers =
                            String::from_iter(chips.map(|it| say!(self, ", {} {}", "，{} {}", it.name, it.value)));
                        say!(self, "{} ({} HP{numbers})", "{}（生命 {}{numbers}）", battle.face(*card).name, unit.hp)
                    }
                    None => format!("{} ×{}", battle.face(*card).name, self.left_in_stack(*card)),
                };
                let owner = if zone.is_shared { String::new() } else { format!("{}, ", self.who(seat)) };
                lines.push(format!(
                    "{owner}{}: {}",
                    zone.name,
                    self.zone(index, seat).iter().map(thing).collect::<Vec<_>>().join(", ")
                ));
            }
        }
        lines
    }

    /// What a seat has to spend, in the game's own numbers.
    fn means(self, seat: usize) -> String {
        let (spec, hp) = (&self.battle.names.spec, self.state.units[seat].hp);
        let is_spent = |number: usize| {
            let pays = |ability: &Ability| ability.pay.iter().any(|(paid, _)| *paid == number);
            self.battle
                .abilities
                .iter()
                .any(|ability| pays(ability) || ability.body.is_none() && ability.currency == number)
        };
        let spent = self.battle.numbers.iter().enumerate().filter(|(number, _)| is_spent(*number));
        let hp = spec.player.hp.as_ref().map(|_| say!(self, "{hp} HP", "生命 {hp}"));
        let all: Vec<_> = hp
            .into_iter()
            .chain(spent.map(|(number, kind)| format!("{} {}", self.number(seat, number), self.built_in(&kind.name))))
            .collect();
        all.join(self.word(" and ", "，"))
    }

    fn entry_about_a_card(self, happening: Happening) -> Option<Entry> {
        let battle = self.battle;
        let entry = |event, seat, card: Card, text: &dyn Fn(&str) -> String| {
            Entry::new(event, seat, text(&battle.face(card).name)).about(&battle.face(card).id)
        };
        Some(match happening {
            Happening::Drew { seat, card } => {
                entry("draw", seat, card, &|name| say!(self, "draws {name}", "抽到 {name}"))
            }
            Happening::Looked { seat, card } => {
                entry("look", seat, card, &|name| say!(self, "looks at {name}", "查看 {name}"))
            }
            Happening::Reshuffled(seat) => {
                Entry::new("reshuffle", seat, self.word("reshuffles the discards", "洗回弃牌堆"))
            }
            Happening::Played { seat, card, target, is_automatic } => {
                let (event, free) =
                    if is_automatic { ("free_play", self.word(" for free", "免费")) } else { ("play", "") };
                entry(event, seat, card, &|name| {
                    say!(
                        self,
                        "plays {name}{free}{}",
                        "{free}打出 {name}{}",
                        self.aimed_at(&battle.face(card).aim, target)
                    )
                })
            }
            Happening::Used { ability, unit, card, target } => {
                let ability = &battle.abilities[ability];
                let with = (card.is_card() && usize::from(card.unit) != unit).then(|| battle.face(card));
                let aim = ability.body.as_ref().map(|(_, aim)| aim).or(with.map(|face| &face.aim));
                let aim = aim.map_or(String::new(), |aim| self.aimed_at(aim, target));
                // A unit does it to its target, as in "attacks".
                let aim = if ability.from == Origin::Units {
                    aim.replacen(self.word(" at", "，目标是"), "", 1)
                } else {
                    aim
                };
                let text =
                    format!("{}{}{aim}", ability.name, with.map_or(String::new(), |face| format!(" {}", face.name)));
                Entry::new("use", unit, text).about(with.map_or(&ability.id, |face| &face.id))
            }
            Happening::Chose { seat, option } => {
                let option = &battle.names.options[option];
                Entry::new("choose", seat, say!(self, "chooses {option}", "选择 {option}")).about(option)
            }
            Happening::Moved { seat, card, zone } => entry("transfer", seat, card, &|name| {
                say!(self, "moves {name} to {}", "把 {name} 移到 {}", self.built_in(&battle.zones[zone].name))
            }),
            Happening::Created { seat, card, zone } => entry("create", seat, card, &|name| {
                say!(
                    self,
                    "gets a new {name} in {}",
                    "得到一张 {name}，放入 {}",
                    self.built_in(&battle.zones[zone].name)
                )
            }),
            Happening::Transformed { seat, old, card } => entry("transform", seat, card, &|name| {
                say!(self, "has {} become {name}", "的 {} 变为 {name}", battle.face(old).name)
            }),
            Happening::Repriced { seat, card, cost } => {
                entry("reprice", seat, card, &|name| say!(self, "has {name} cost {cost}", "的 {name} 费用变为 {cost}"))
                    .of(cost)
            }
            _ => return None,
        })
    }

    pub fn entries(self, happening: Happening) -> Vec<Entry> {
        let entry = self
            .entry_about_a_unit(happening)
            .or_else(|| self.entry_about_a_card(happening))
            .or_else(|| self.entry_about_a_run(happening));
        let table = match happening {
            Happening::Turn(seat) => {
                self.boards_and_markets().into_iter().map(|text| Entry::new("table", seat, text)).collect()
            }
            _ => Vec::new(),
        };
        entry
            .map(|entry| Entry { text: format!("{} {}", self.who(entry.unit), entry.text), ..entry })
            .into_iter()
            .chain(table)
            .collect()
    }

    fn entry_about_a_run(self, happening: Happening) -> Option<Entry> {
        let (battle, run) = (self.battle, self.state.now.run);
        let fight = || &battle.fights[run.lineup as usize].name;
        Some(match happening {
            Happening::Floor => {
                let (hero, act) = (&self.state.units[0], &battle.run.as_ref()?.acts[usize::from(run.act)]);
                let kept = battle.counted_numbers().filter(|at| self.number(0, *at) != 0);
                let kept: String =
                    kept.map(|at| format!(", {} {}", self.number(0, at), battle.numbers[at].name)).collect();
                let cards = self.zone(battle.deck?, 0).len();
                Entry::new(
                    "floor",
                    0,
                    say!(
                        self,
                        "has {} of {} HP, {cards} cards{kept}",
                        "生命 {} / {}，{cards} 张牌{kept}",
                        hero.hp,
                        hero.max_hp
                    ),
                )
                .about(act)
            }
            Happening::FightBegins => {
                Entry::new("fight", 0, say!(self, "meets {} (fight {})", "遭遇 {}（第 {} 场）", fight(), run.fights))
                    .about(fight())
            }
            Happening::FightEnds => {
                let (turns, hp) = (self.state.now.turn, self.finals(0).hp);
                Entry::new(
                    "fight_won",
                    0,
                    say!(self, "wins on turn {turns}, with {hp} HP", "在第 {turns} 回合获胜，生命 {hp}"),
                )
                .about(fight())
                .of(hp)
            }
            Happening::Offered { seat, offered, is_roll: false } => {
                let ((id, name), price) =
                    (battle.offered_name(offered), Some(offered.price).filter(|price| *price > 0));
                let text = say!(
                    self,
                    "is offered {name}{}",
                    "可选 {name}{}",
                    price.map_or(String::new(), |price| say!(self, " for {price}", "（价格 {price}）"))
                );
                Entry { amount: price, ..Entry::new("offer", seat, text).about(id) }
            }
            Happening::Took { seat, offered, is_roll } => {
                let ((id, name), verb) = (
                    battle.offered_name(offered),
                    if is_roll { self.word("finds", "遇到") } else { self.word("takes", "拿取") },
                );
                Entry::new(if is_roll { "roll" } else { "take" }, seat, format!("{verb} {name}")).about(id)
            }
            _ => return None,
        })
    }
}
