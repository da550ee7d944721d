use serde_json::{Value as Json, json};

use crate::project::{Project, finding_ids, values};

const DATA: &str = "data.d.values = [1, 2, 3]\ndata.k.rows = { a = { v = 5 }, 'i-no' = { v = 9 }, c = { v = 9 } }\n";

#[test]
fn every_form_means_what_the_manual_says() {
    let cases = [
        ("1 + 2 * 3 - -4", json!(11)),
        ("-7 // 2", json!(-4)),
        ("7 // -2", json!(-4)),
        ("-7 % 3 + 7 % -3", json!(0)),
        ("7.5 // 2", json!(3)),
        ("0.1 + 0.2 == 0.3", json!(true)),
        ("1 < d <= 2", json!([false, true, false])),
        ("not d in [1, 3] or d == 3", json!([false, true, true])),
        ("d not in [1]", json!([false, true, true])),
        ("min(d, 2, 9) + max(0, abs(-d))", json!([2, 4, 5])),
        ("if(d == 2, 0, 6 // (d - 2))", json!([-6, 0, 6])),
        ("6 // (d - 2) where d != 2 or false", json!([-6, null, 6])),
        ("default(d where d > 2, 0)", json!([0, 0, 3])),
        ("missing((d where d > 2) + 1)", json!([true, true, false])),
        ("k.v * d", json!([[5, 9, 9], [10, 18, 18], [15, 27, 27]])),
        ("sum(k.v * d over d, k)", json!(138)),
        ("mean(d where d > 1 over d)", json!(2.5)),
        ("argmax(k.v over k)", json!("i-no")),
        ("argmin(d - max(d over d) over d)", json!(1)),
        ("count(d > 1 over d) + size(k)", json!(5)),
        ("count(d > 0 where false over d)", json!(0)),
        ("any(d > 0 where false over d)", json!(false)),
        ("all(d > 0 where false over d)", json!(null)),
        ("sum(d where false over d)", json!(null)),
        ("k.v[k = if(d == 1, 'a', 'c')]", json!([5, 9, 9])),
        ("(d * d)[d = 4 - d]", json!([9, 4, 1])),
        ("floor(-1.5) + ceil(1.2) + round(2.5)", json!(3)),
        ("sqrt(2.25)", json!(1.5)),
        ("`a-b` + 伤害", json!(3)),
        ("9223372036854775807 * 2.0 > 9223372036854775807", json!(true)),
    ];
    let metrics: String =
        cases.iter().enumerate().map(|(index, (formula, _))| format!("m{index} = \"{formula}\"\n")).collect();
    let results = Project::empty().results(&format!("{DATA}[metrics]\n{metrics}a-b = 1\n'伤害' = 2"));
    for (index, (formula, wanted)) in cases.iter().enumerate() {
        assert_eq!(values(&results, &format!("m{index}")), wanted, "{formula}");
    }
}

#[test]
fn fractions_are_exact_and_hidden_metrics_stay_out() {
    let results = Project::empty()
        .results(&format!("{DATA}[metrics]\nthird = 'd / _three where d > 1'\n_three = 3\nwhole = 'd'"));
    assert_eq!(
        results["metrics"]["third"],
        json!({ "dims": ["d"], "values": [null, 2.0 / 3.0, 1], "exact": [null, "2/3", "1"] })
    );
    assert_eq!(results["metrics"]["whole"]["exact"], Json::Null);
    assert_eq!(results["metrics"].as_object().unwrap().keys().collect::<Vec<_>>(), ["third", "whole"]);
}

#[test]
fn a_long_chain_of_metrics_may_be_written_backwards() {
    let chain: String = (0..3000).map(|link| format!("_m{link} = '_m{} + 1'\n", link + 1)).collect();
    assert_eq!(values(&Project::empty().results(&format!("[metrics]\nend = '_m0'\n{chain}_m3000 = 0")), "end"), 3000);
}

#[test]
fn thresholds_make_a_finding_for_each_cell() {
    let project = Project::empty();
    let soft = "thresholds.BIG = { warn_if = 'x > 2', message = '{{ d }}: {{ x }} {{ metrics.x }} {{ k.v }}' }";
    let results = project.results(&format!("{DATA}metrics.x = 'd * 2'\n{soft}"));
    assert_eq!(
        results["findings"][1],
        json!({ "id": "BIG", "severity": "soft", "at": { "d": 3 }, "message": "3: 6 6 [5, 9, 9]" })
    );

    let hard = project.attempt(&format!("{DATA}thresholds.NEVER.fail_if = 'd > 0 where d > 5'")).exits(1).json();
    assert_eq!(finding_ids(&hard), ["NEVER"]);
    assert!(project.read("out/m/report.md").contains("missing in every cell"));

    let many = project.results("data.n.values = { from = 1, to = 250 }\nthresholds.ALL.warn_if = 'n > 0'");
    assert_eq!((finding_ids(&many).len(), &many["findings"][99]["more"]), (100, &json!(150)));
}
