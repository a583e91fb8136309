def test_filters_reach_the_action_items(project):
    pricing = project.row("Raise prices", "proposed", "{tags: money; owner: CEO}", phase="sales")
    hosting = project.row("Move to one region", "proposed", "{tags: cloud}", phase="ops", trail="other")
    pricing_ruling = project.out("approve", pricing, "--yes")
    hosting_ruling = project.out("approve", hosting, "--yes")
    project.run("assign", pricing_ruling, "Draft the letter", "--owner", "CFO")
    project.run("assign", pricing_ruling, "Update the site", "--owner", "Smith, J")
    project.run("assign", hosting_ruling, "Cancel the contract", "--owner", "CFO")

    def assigned(*args):
        owners = project.json("stats", *args)["actions_by_owner"]
        return {owner: counts["assigned"] for owner, counts in owners.items()}

    assert assigned() == {"CFO": 2, "Smith, J": 1}
    assert assigned("--owner", "cfo") == {"CFO": 2}
    assert assigned("--owner", "Smith, J") == {"Smith, J": 1}
    assert assigned("--owner", "CEO") == {}
    assert assigned("--phase", "ops") == assigned("other") == {"CFO": 1}
    assert assigned("--tag", "money") == {"CFO": 1, "Smith, J": 1}
    assert assigned("--tag", "money", "--owner", "CFO") == {"CFO": 1}
    assert assigned("--until", "2020-01-01") == {}
