from segue.actors.protocol.repository import ANYWHERE, FindRealPaths, PathQuery


def test_links_and_globs_are_followed_to_where_they_lead(project):
    path, outside = project.workspace(), project.folder / "out side"
    outside.mkdir()
    links = {"out": outside, "in": "src", "loop": "loop", "src/dangling": "../../new.txt", "it's $x": "out"}
    for name, target in links.items():
        (path / name).symlink_to(target)
    plain = (
        "a.txt",
        "new/folder/a",
        "out/new/a",
        "in/c.txt",
        "loop",
        "src/dangling",
        "it's $x/a",
        "out/../x",
    )
    queries = (*map(PathQuery, plain), PathQuery("*.txt", is_glob=True), PathQuery("src", follows_links=True))

    assert project.perform(path, FindRealPaths(queries)).paths == {
        "out/new/a": (f"{outside}/new/a",),
        "in/c.txt": ("src/c.txt",),
        "loop": (ANYWHERE,),
        "src/dangling": (f"{project.folder}/new.txt",),
        "it's $x/a": (f"{outside}/a",),
        "out/../x": (f"{project.folder}/x",),
        "*.txt": ("a.txt", "b.txt"),
        "src": (f"{project.folder}/new.txt",),
    }
